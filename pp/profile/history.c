#include "pp/profile/history.h"

#include "libop/quantity.h"
#include "pp/profile/breaks.h"

#define MOST_BREAKS_TOLD 40

void op_history_release(struct op_history *history)
{
	op_covers_release(&history->covers);
	op_breaks_release(&history->breaks);
	op_strings_release(&history->strings);
}

struct op_date op_nearest_date(uint64_t wall)
{
	wall += OP_SECOND / 20;
	struct op_date date = op_date_of(wall);
	size_t length = strlen(date.text);
	int tenths = (int)(wall % OP_SECOND / (OP_SECOND / 10));
	if (tenths)
		snprintf(date.text + length, sizeof(date.text) - length, ".%d", tenths);
	return date;
}

static bool join(struct op_cover *earlier, const struct op_cover *next)
{
	if (earlier->boot != next->boot || next->time.start < earlier->time.start ||
	    next->time.start > earlier->time.end ||
	    op_clocks_differ(earlier->wall_offset, next->wall_offset))
		return false;
	earlier->time.end = OP_MAX(earlier->time.end, next->time.end);
	return true;
}

static bool cuts_a_cell(const struct op_segment *segment, uint64_t wall)
{
	struct op_period own = op_wall_period(segment->span);
	return segment->header.grain > OP_SECOND && wall > own.start && wall < own.end &&
	       wall % segment->header.grain;
}

struct op_error *op_history_add(struct op_history *history, const struct op_session_file *file,
				const struct op_segment *segment)
{
	const struct op_indexed_segment *indexed = file->indexed;
	struct op_covers *covers = &history->covers;
	OP_VECTOR_FOR_EACH(slice, &segment->slices) {
		struct op_cover next = { slice->time, indexed->boot, indexed->boot_number,
					 op_wall_offset(segment->span), indexed->lap };
		if (op_period_length(slice->time) &&
		    (!covers->count || !join(&covers->items[covers->count - 1], &next)))
			OP_TRY_ALLOC(op_covers_push(covers, next));
	}
	if (cuts_a_cell(segment, file->range.start) || cuts_a_cell(segment, file->range.end))
		history->was_rounded = true;
	if (segment->slices.count || history->was_rounded)
		history->grain = OP_MAX(history->grain, segment->header.grain);
	return segment->damaged_bytes ? op_find_damage(history, indexed, segment) : NULL;
}

static int compare_covers(const void *left, const void *right)
{
	const struct op_cover *a = left, *b = right;
	int order = OP_COMPARE(a->boot_number, b->boot_number);
	order = order ? order : OP_COMPARE(a->boot, b->boot);
	return order ? order : OP_COMPARE(a->time.start, b->time.start);
}

static int compare_breaks(const void *left, const void *right)
{
	const struct op_break *a = left, *b = right;
	int order = op_compare_moments(a->from, b->from);
	return order ? order : strcmp(a->text, b->text);
}

struct op_error *op_history_settle(struct op_history *history, const struct op_sessions *sessions)
{
	struct op_covers *covers = &history->covers;
	op_covers_sort(covers, compare_covers);
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(cover, covers)
		if (!kept || !join(&covers->items[kept - 1], cover))
			covers->items[kept++] = *cover;
	covers->count = kept;
	OP_TRY(op_find_breaks(history, sessions));
	op_breaks_sort(&history->breaks, compare_breaks);
	return NULL;
}

uint64_t op_history_duration(const struct op_history *history)
{
	uint64_t duration = 0;
	OP_VECTOR_FOR_EACH(cover, &history->covers)
		duration += op_period_length(cover->time);
	return duration;
}

void op_history_tell(const struct op_history *history, bool with_breaks,
		     const struct op_notices *notices)
{
	const struct op_covers *covers = &history->covers;
	if (!covers->count)
		return;
	struct op_period all = OP_NO_TIME;
	OP_VECTOR_FOR_EACH(cover, covers)
		all = op_hull(all, op_shifted(cover->time, cover->wall_offset));
	op_notify(notices, "Covering %s to %s: %s recorded.", op_nearest_date(all.start).text,
		  op_nearest_date(all.end).text,
		  op_duration_text(op_history_duration(history)).text);
	if (history->was_rounded)
		op_notify(notices,
			  "note: history this old is kept in steps of %s, so the range is rounded.",
			  op_duration_text(history->grain).text);
	size_t count = with_breaks ? history->breaks.count : 0;
	for (size_t i = 0; i < OP_MIN(count, MOST_BREAKS_TOLD); i++)
		op_notify(notices, "note: %s", history->breaks.items[i].text);
	if (count > MOST_BREAKS_TOLD)
		op_notify(notices, "note: there are %zu more gaps. opreport --timeline lists all.",
			  count - MOST_BREAKS_TOLD);
}

static void describe_range(const struct op_time_range *range, struct op_buffer *out)
{
	if (range->since.is_given)
		op_buffer_printf(out, " since %s", op_nearest_date(range->since.wall).text);
	if (range->until.is_given)
		op_buffer_printf(out, " until %s", op_nearest_date(range->until.wall).text);
}

struct op_error *op_explain_empty_range(const struct op_history *history,
					const struct op_sessions *sessions)
{
	struct op_period all = OP_NO_TIME;
	uint64_t grain = history->was_rounded ? history->grain : 0;
	OP_VECTOR_FOR_EACH(segment, &sessions->index.segments) {
		if (!op_segment_counts(segment))
			continue;
		struct op_period own = op_wall_period(segment->span),
				 wanted = op_wanted_of(segment, &sessions->range);
		all = op_hull(all, own);
		// Rounding may have moved the range off the segment, which was then not read.
		if (wanted.start < own.end && wanted.end > own.start)
			grain = OP_MAX(grain, segment->grid.grain);
	}
	OP_SCOPED(op_buffer) range = { 0 };
	OP_SCOPED(op_buffer) why = { 0 };
	describe_range(&sessions->range, &range);
	if (grain)
		op_buffer_printf(&why, " That time is kept in steps of %s: give a wider range.",
				 op_duration_text(grain).text);
	for (size_t i = 0; i < OP_MIN(history->breaks.count, MOST_BREAKS_TOLD); i++)
		op_buffer_printf(&why, " There is %s", history->breaks.items[i].text);
	struct op_error *err = op_error_new(ESRCH, "No sample found: nothing was recorded%s",
					    op_buffer_text(&range));
	if (all.start > all.end)
		return op_error_advise(err, "No segment can be read. Record again.");
	return op_error_advise(err, "The history runs from %s to %s.%s",
			       op_nearest_date(all.start).text, op_nearest_date(all.end).text,
			       op_buffer_text(&why));
}
