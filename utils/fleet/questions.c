// Hosts may sample at different rates, so tables go by weight and not by count.
#include "utils/fleet/questions.h"

#include <inttypes.h>

#include "libop/quantity.h"
#include "libutil/printable.h"
#include "libutil/progress.h"
#include "utils/fleet/sql.h"

#define USUAL_RANGE OP_DAY
// A sum of integers would wrap at 585 years of one CPU, which a fleet can use in a day.
#define WEIGHT "toFloat64(weight)"
#define IS_TIME "max(unit = 'ns')"

struct query {
	struct op_fleet_selection selections[2]; // The second is the earlier one of a comparison.
	struct op_buffer sql;
	struct op_answer answer;
};

static void query_release(struct query *query)
{
	op_fleet_selection_release(&query->selections[0]);
	op_fleet_selection_release(&query->selections[1]);
	op_buffer_release(&query->sql);
	op_answer_release(&query->answer);
}

static struct op_error *select_range(struct query *query, const struct op_fleet_question *question,
				     uint64_t usual_length)
{
	struct op_period wall;
	OP_TRY(op_fleet_range(question->filter->spec, usual_length, &wall));
	return op_fleet_selection_open(query->selections, question->server, question->filter, wall,
				       NULL, question->notices);
}

static struct op_error *ask(struct query *query, const struct op_fleet_question *question,
			    size_t numbers)
{
	OP_ACTIVITY(asking, question->notices, .what = "Asking the server");
	OP_TRY(op_fleet_select(question->server, &query->sql, numbers, &query->answer));
	if (query->answer.rows.count)
		return NULL;
	return op_error_advise(op_error_new(ENODATA, "No sample found: none is selected"),
			       "Unless the hosts were idle, check --host, --application, comm:, "
			       "cgroup:, under: and not-under:.");
}

struct measure {
	const char *unit;
	double weight; // Of one unit.
	int decimals;
};

static struct measure measure_of(bool is_time)
{
	return is_time ? (struct measure){ "seconds", OP_SECOND, 3 } :
			 (struct measure){ "events", 1, 0 };
}

static void print_share(FILE *out, struct measure measure, double weight, double whole)
{
	fprintf(out, "%14.*f %7.2f ", measure.decimals, weight / measure.weight,
		whole > 0 ? 100 * weight / whole : 0);
}

static void print_name(FILE *out, const char *name)
{
	fputc(' ', out);
	op_print_text(out, name, OP_ESCAPE_AS_HEX);
	fputc('\n', out);
}

static void print_heading(FILE *out, const struct op_fleet_selection *selection,
			  struct measure measure, double weight)
{
	op_print_text(out, selection->event, OP_ESCAPE_AS_HEX);
	fprintf(out, " from %s to %s, on %" PRIu64 " host%s: %.*f %s\n",
		op_date_of(selection->wall.start).text, op_date_of(selection->wall.end).text,
		selection->hosts, selection->hosts == 1 ? "" : "s", measure.decimals,
		weight / measure.weight, measure.unit);
}

struct op_error *op_fleet_top(const struct op_fleet_question *question)
{
	enum {
		OWN,
		COUNT,
		TIMED,
		NUMBERS
	};
	OP_SCOPED(query) query = { 0 };
	OP_TRY(select_range(&query, question, USUAL_RANGE));
	op_buffer_printf(&query.sql,
			 "SELECT sum(" WEIGHT ") AS own, sum(count), " IS_TIME ", function");
	op_sql_from(&query.sql, question->filter, query.selections, 1);
	op_buffer_printf(
		&query.sql,
		"\nGROUP BY function WITH TOTALS ORDER BY own DESC, function LIMIT %" PRIu64,
		question->limit);
	OP_TRY(ask(&query, question, NUMBERS));

	const struct op_answer_row *all = &query.answer.totals;
	struct measure measure = measure_of(all->numbers[TIMED]);
	FILE *out = question->out;
	print_heading(out, query.selections, measure, all->reals[OWN]);
	fprintf(out, "%14s %7s %14s  function\n", measure.unit, "%", "samples");
	OP_VECTOR_FOR_EACH(row, &query.answer.rows) {
		print_share(out, measure, row->reals[OWN], all->reals[OWN]);
		fprintf(out, "%14" PRIu64 " ", row->numbers[COUNT]);
		print_name(out, row->text);
	}
	return NULL;
}

// With or without the mark of the kernel's code.
static void add_is_function(struct op_buffer *sql, const char *column, const char *function)
{
	OP_AUTO_FREE char *in_kernel = op_format("%s_[k]", function);
	sql->failed |= !in_kernel;
	op_buffer_printf(sql, "%s IN (", column);
	op_sql_name(sql, function);
	op_buffer_printf(sql, ", ");
	op_sql_name(sql, in_kernel ? in_kernel : "");
	op_buffer_printf(sql, ")");
}

enum {
	WITHIN,
	SELF,
	WHOLE,
	HOST_IS_TIMED,
	HOST_NUMBERS
};

static void print_host(FILE *out, struct measure measure, const struct op_answer_row *row,
		       const char *name)
{
	print_share(out, measure, row->reals[WITHIN], row->reals[WHOLE]);
	print_share(out, measure, row->reals[SELF], row->reals[WHOLE]);
	print_name(out, name);
}

struct op_error *op_fleet_hosts(const struct op_fleet_question *question)
{
	OP_SCOPED(query) query = { 0 };
	struct op_buffer *sql = &query.sql;
	OP_TRY(select_range(&query, question, USUAL_RANGE));
	op_buffer_printf(sql, "SELECT sumIf(" WEIGHT ", arrayExists(frame -> ");
	add_is_function(sql, "frame", question->function);
	op_buffer_printf(sql, ", stack) OR ");
	add_is_function(sql, "function", question->function);
	op_buffer_printf(sql, ") AS inclusive,\n    sumIf(" WEIGHT ", ");
	add_is_function(sql, "function", question->function);
	op_buffer_printf(sql, "), sum(" WEIGHT "), " IS_TIME ", host");
	op_sql_from(sql, question->filter, query.selections, 1);
	op_buffer_printf(sql,
			 "\nGROUP BY host WITH TOTALS ORDER BY inclusive DESC, host LIMIT %" PRIu64,
			 question->limit);
	OP_TRY(ask(&query, question, HOST_NUMBERS));

	const struct op_answer_row *all = &query.answer.totals;
	if (all->reals[WITHIN] <= 0)
		return op_error_advise(
			op_error_new(ENODATA, "No sample found in %s", question->function),
			"Give its whole name, as `opfleet top` prints it.");
	struct measure measure = measure_of(all->numbers[HOST_IS_TIMED]);
	FILE *out = question->out;
	print_heading(out, query.selections, measure, all->reals[WHOLE]);
	fprintf(out, "%14s %7s %14s %7s  host\n", "with callees", "%", "self", "%");
	print_host(out, measure, all, "(all)");
	OP_VECTOR_FOR_EACH(row, &query.answer.rows)
		if (row->reals[WITHIN] > 0)
			print_host(out, measure, row, row->text);
	return NULL;
}

struct op_error *op_fleet_change(const struct op_fleet_question *question)
{
	enum {
		BEFORE,
		AFTER,
		TIMED,
		NUMBERS
	};
	OP_SCOPED(query) query = { 0 };
	struct op_fleet_selection *later = &query.selections[0], *earlier = &query.selections[1];
	OP_TRY(select_range(&query, question, question->against));
	struct op_period wall = { later->wall.start - OP_MIN(later->wall.start, question->against),
				  later->wall.end - OP_MIN(later->wall.end, question->against) };
	OP_TRY(op_error_within(op_fleet_selection_open(earlier, question->server, question->filter,
						       wall, later->event, question->notices),
			       "nothing to compare with"));
	op_buffer_printf(&query.sql,
			 "SELECT sumIf(" WEIGHT ", %s) AS earlier,\n    sumIf(" WEIGHT
			 ", %s) AS later,\n    " IS_TIME ", function",
			 op_buffer_text(&earlier->in_time), op_buffer_text(&later->in_time));
	op_sql_from(&query.sql, question->filter, query.selections, 2);
	op_buffer_printf(&query.sql,
			 "\nGROUP BY function WITH TOTALS ORDER BY abs(later - earlier) DESC, "
			 "function LIMIT %" PRIu64,
			 question->limit);
	OP_TRY(ask(&query, question, NUMBERS));

	const struct op_answer_row *all = &query.answer.totals;
	struct measure measure = measure_of(all->numbers[TIMED]);
	FILE *out = question->out;
	fputs("Before: ", out);
	print_heading(out, earlier, measure, all->reals[BEFORE]);
	fputs("After:  ", out);
	print_heading(out, later, measure, all->reals[AFTER]);
	fprintf(out, "%14s %7s %14s %7s %14s  function\n", "before", "%", "after", "%", "change");
	OP_VECTOR_FOR_EACH(row, &query.answer.rows) {
		print_share(out, measure, row->reals[BEFORE], all->reals[BEFORE]);
		print_share(out, measure, row->reals[AFTER], all->reals[AFTER]);
		fprintf(out, "%+14.*f ", measure.decimals,
			(row->reals[AFTER] - row->reals[BEFORE]) / measure.weight);
		print_name(out, row->text);
	}
	return NULL;
}

struct op_error *op_fleet_folded(const struct op_fleet_question *question)
{
	OP_SCOPED(query) query = { 0 };
	OP_TRY(select_range(&query, question, USUAL_RANGE));
	op_buffer_printf(&query.sql,
			 "SELECT concat(arrayStringConcat(arrayMap(name -> replaceAll(name, ';', "
			 "'_'),\n    arrayPushFront(stack, application)), ';'), ' ', "
			 "toString(sum(count))) AS line");
	op_sql_from(&query.sql, question->filter, query.selections, 1);
	op_buffer_printf(&query.sql, "\nGROUP BY application, stack ORDER BY line");
	OP_TRY(ask(&query, question, 0));
	OP_VECTOR_FOR_EACH(row, &query.answer.rows) {
		op_print_text(question->out, row->text, OP_ESCAPE_AS_HEX);
		fputc('\n', question->out);
	}
	return NULL;
}
