#include "utils/fleet/selection.h"

#include <inttypes.h>
#include <strings.h>

#include "libop/quantity.h"
#include "utils/fleet/schema.h"
#include "utils/fleet/sql.h"

// A roll-up can move a sample into the next minute. It must be seen wherever what it replaces is.
#define SLACK (2 * OP_MINUTE)
#define LAST_SECOND (UINT32_MAX - OP_DAY / OP_SECOND)

void op_fleet_selection_release(struct op_fleet_selection *selection)
{
	free(selection->event);
	op_buffer_release(&selection->in_time);
	op_buffer_release(&selection->of_uploads);
}

static uint64_t nearest_minute(uint64_t wall)
{
	return (wall + OP_MINUTE / 2 - 1) / OP_MINUTE * OP_MINUTE;
}

struct op_error *op_fleet_range(const struct op_spec *spec, uint64_t length, struct op_period *ret)
{
	const struct op_time_range *range = &spec->range;
	ret->end = nearest_minute(range->until.is_given ? range->until.wall :
							  op_now(CLOCK_REALTIME) + OP_MINUTE / 2);
	ret->start = range->since.is_given ? nearest_minute(range->since.wall) :
					     ret->end - OP_MIN(ret->end, length);
	if (ret->start < ret->end)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "there is no whole minute from %s to %s",
					    op_date_of(ret->start).text, op_date_of(ret->end).text),
			       "A fleet's times are kept by the minute. Give a longer range.");
}

static void add_overlap(struct op_buffer *sql, const char *first, const char *last,
			struct op_period wall)
{
	op_buffer_printf(sql, "(%s >= toDateTime(%" PRIu64 ") AND %s < toDateTime(%" PRIu64 "))",
			 last, (uint64_t)OP_MIN(wall.start / OP_SECOND, LAST_SECOND), first,
			 (uint64_t)OP_MIN(wall.end / OP_SECOND, LAST_SECOND));
}

static void add_patterns(struct op_buffer *sql, const char *column,
			 const struct op_strings *patterns)
{
	if (!patterns->list.count)
		return;
	op_buffer_printf(sql, " AND ");
	op_sql_matches(sql, column, patterns);
}

// Only the entries that truly reach into the range, for what is said of it.
static void add_entries_within(struct op_buffer *sql, const struct op_fleet_filter *filter,
			       struct op_period wall)
{
	op_buffer_printf(sql, "\nWHERE ");
	add_overlap(sql, "since", "until", wall);
	add_patterns(sql, "host", &filter->hosts);
}

static struct op_error *warn_of_losses(struct op_fleet_server *server,
				       const struct op_fleet_filter *filter, struct op_period wall,
				       const struct op_notices *notices)
{
	OP_SCOPED(op_buffer) sql = { 0 };
	OP_SCOPED(op_answer) answer = { 0 };
	op_buffer_printf(&sql,
			 "SELECT toUInt32(min(since)), toUInt32(max(until)), host FROM uploads");
	add_entries_within(&sql, filter, wall);
	op_buffer_printf(&sql, " AND is_lost\nGROUP BY host ORDER BY host");
	OP_TRY(op_fleet_select(server, &sql, 2, &answer));
	const struct op_answer_row *first = answer.rows.items;
	if (answer.rows.count)
		op_notify(notices,
			  "warning: hosts where --keep dropped samples of this time before they "
			  "were sent: %zu, such as %s, from %s to %s.",
			  answer.rows.count, first->text,
			  op_date_of(first->numbers[0] * OP_SECOND).text,
			  op_date_of(first->numbers[1] * OP_SECOND).text);
	return NULL;
}

static struct op_error *explain_emptiness(struct op_fleet_server *server,
					  const struct op_fleet_filter *filter,
					  struct op_period wall)
{
	OP_SCOPED(op_buffer) sql = { 0 };
	OP_SCOPED(op_answer) answer = { 0 };
	op_buffer_printf(&sql, "SELECT uniqExact(host), toUInt32(min(since)), "
			       "toUInt32(max(until)) FROM uploads WHERE upload != 0");
	add_patterns(&sql, "host", &filter->hosts);
	OP_TRY(op_fleet_select(server, &sql, 3, &answer));
	const struct op_answer_row *all = answer.rows.items;
	if (answer.rows.count && all->numbers[0])
		return op_error_advise(
			op_error_new(ENODATA, "No sample found from %s to %s",
				     op_date_of(wall.start).text, op_date_of(wall.end).text),
			"What was sent lies between %s and %s. Choose with since: and until:.",
			op_date_of(all->numbers[1] * OP_SECOND).text,
			op_date_of(all->numbers[2] * OP_SECOND).text);
	if (filter->hosts.list.count)
		return op_error_advise(
			op_error_new(ENODATA, "No sample found: no such host has sent any"),
			"Give --host the names that `uname -n` prints, or patterns with * and ?.");
	return op_error_advise(op_error_new(ENODATA, "No sample found: no host has sent any"),
			       "Run `opfleet send` on the hosts.");
}

// Waits are left out unless they are named, as in opreport.
static struct op_error *choose_event(struct op_fleet_selection *selection,
				     const struct op_answer_rows *events, const char *name)
{
	OP_SCOPED(op_buffer) listed = { 0 };
	const struct op_answer_row *chosen = NULL;
	size_t matches = 0;
	OP_VECTOR_FOR_EACH(row, events) {
		op_buffer_printf(&listed, "%s%s (hosts: %" PRIu64 ")", listed.size ? ", " : "",
				 row->text, row->numbers[0]);
		if (name ? strcasecmp(row->text, name) != 0 :
			   strcmp(row->text, OP_OFF_CPU_NAME) == 0)
			continue;
		chosen = row;
		matches++;
	}
	if (matches != 1)
		return op_error_advise(
			matches ? op_error_new(EINVAL, "the samples are of several events") :
				  op_error_new(ENODATA, "No sample found of %s from %s to %s",
					       name ? name : "running code",
					       op_date_of(selection->wall.start).text,
					       op_date_of(selection->wall.end).text),
			"Choose with event:NAME from: %s.", op_buffer_text(&listed));
	selection->hosts = chosen->numbers[0];
	OP_TRY_ALLOC(op_set_string(&selection->event, chosen->text));
	return NULL;
}

struct op_error *op_fleet_selection_open(struct op_fleet_selection *selection,
					 struct op_fleet_server *server,
					 const struct op_fleet_filter *filter,
					 struct op_period wall, const char *event,
					 const struct op_notices *notices)
{
	const struct op_terms *named = &filter->spec->terms[OP_TAG_EVENT];
	if (named->count > 1)
		return op_error_advise(op_error_new(EINVAL, "events cannot be added together"),
				       "Name one.");
	selection->wall = wall;
	add_overlap(&selection->in_time, "time", "time", wall);
	add_overlap(&selection->of_uploads, "since", "until",
		    (struct op_period){ wall.start - OP_MIN(wall.start, SLACK), wall.end + SLACK });
	OP_TRY_ALLOC(!selection->in_time.failed && !selection->of_uploads.failed);

	OP_SCOPED(op_buffer) sql = { 0 };
	OP_SCOPED(op_answer) events = { 0 };
	OP_TRY(warn_of_losses(server, filter, wall, notices));
	op_buffer_printf(&sql,
			 "SELECT uniqExact(host), event FROM uploads ARRAY JOIN events AS event");
	add_entries_within(&sql, filter, wall);
	op_buffer_printf(&sql, "\nGROUP BY event ORDER BY event");
	OP_TRY(op_fleet_select(server, &sql, 1, &events));
	if (!events.rows.count)
		return explain_emptiness(server, filter, wall);
	return choose_event(selection, &events.rows,
			    !event && named->count ? named->items[0].text : event);
}

static void add_terms(struct op_buffer *sql, const struct op_spec *spec, enum op_tag tag,
		      const char *column)
{
	bool is_of_stacks = tag == OP_TAG_UNDER || tag == OP_TAG_NOT_UNDER;
	OP_SCOPED(op_strings) patterns = { 0 };
	OP_VECTOR_FOR_EACH(term, &spec->terms[tag]) {
		OP_AUTO_FREE char *in_kernel = op_format("%s_[k]", term->text);
		sql->failed |= !in_kernel || !op_strings_add(&patterns, term->text) ||
			       (is_of_stacks && !op_strings_add(&patterns, in_kernel));
	}
	if (!is_of_stacks || !patterns.list.count) {
		add_patterns(sql, column, &patterns);
		return;
	}
	op_buffer_printf(sql, " AND %sarrayExists(frame -> ", tag == OP_TAG_UNDER ? "" : "NOT ");
	op_sql_matches(sql, "frame", &patterns);
	op_buffer_printf(sql, ", %s)", column);
}

void op_sql_from(struct op_buffer *sql, const struct op_fleet_filter *filter,
		 const struct op_fleet_selection *selections, size_t count)
{
	OP_SCOPED(op_buffer) among = { 0 };
	op_buffer_printf(sql, "\nFROM sent_samples\nWHERE event = ");
	op_sql_name(sql, selections->event);
	for (size_t i = 0; i < count; i++) {
		op_buffer_printf(sql, "%s%s", i ? " OR " : " AND (",
				 op_buffer_text(&selections[i].in_time));
		op_buffer_printf(&among, "%s%s", i ? " OR " : "(",
				 op_buffer_text(&selections[i].of_uploads));
	}
	op_buffer_printf(sql, ")");
	op_buffer_printf(&among, ")");
	add_patterns(&among, "host", &filter->hosts);
	add_patterns(sql, "host", &filter->hosts);
	add_patterns(sql, "application", &filter->applications);
	add_terms(sql, filter->spec, OP_TAG_COMM, "comm");
	add_terms(sql, filter->spec, OP_TAG_CGROUP, "cgroup");
	add_terms(sql, filter->spec, OP_TAG_UNDER, "stack");
	add_terms(sql, filter->spec, OP_TAG_NOT_UNDER, "stack");
	op_buffer_printf(sql, "\nAND ");
	op_sql_row_counts(sql, "uploads", op_buffer_text(&among));
	sql->failed |= among.failed;
}
