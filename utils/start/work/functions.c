// The hottest functions, and the calls of one: the rows of opreport -l and -c.
#include "pp/report_run.h"
#include "utils/start/work/question.h"

struct table {
	struct op_strings words;
	struct op_report_options options; // Borrowed.
	struct op_built_report built;
	struct op_shown_event event;
};

static void table_release(struct table *table)
{
	op_shown_event_release(&table->event);
	op_built_report_release(&table->built);
	op_strings_release(&table->words);
}

static struct op_error *build_table(struct table *table, const struct op_question *question,
				    struct op_view_options view, const struct op_notices *notices)
{
	table->options = (struct op_report_options){ .shared = question->options,
						     .view = view,
						     .symbols = true };
	OP_TRY(op_question_words(question, &table->words));
	OP_TRY(op_report_build(&table->built, &table->options, &table->words, notices));
	return op_choose_event(&table->event, question, table->built.report.profile);
}

static const struct op_cell *cell_of(const struct table *table, const struct op_row *row)
{
	return &table->built.report.cells.items[row->first_cell + table->event.column];
}

static struct op_error *key_of(const struct table *table, const struct op_row *row, uint64_t *ret)
{
	const struct op_subject *subject = &table->built.side.subject;
	OP_TRY(op_key_of_function(subject, row->function, ret));
	// Such a function is only a name, which each program has for itself.
	uint32_t image = op_function_at(subject->resolver, row->function)->image;
	if (subject->profile.images.items[image].origin == OP_FROM_FOLDED)
		*ret = op_hash_pair(*ret, op_hash_string(row->image));
	return NULL;
}

// Two programs may have one name.
static const char *path_of(const struct table *table, const struct op_row *row)
{
	const struct op_subject *subject = &table->built.side.subject;
	const struct op_function *function = op_function_at(subject->resolver, row->function);
	return subject->profile.images.items[function->image].origin == OP_FROM_FOLDED ?
		       row->image :
		       function->build->path;
}

static int compare_rows(const void *left, const void *right, void *table)
{
	const struct op_row *rows = ((const struct table *)table)->built.report.rows.items,
			    *a = &rows[*(const uint32_t *)left],
			    *b = &rows[*(const uint32_t *)right];
	int order = OP_COMPARE(cell_of(table, b)->share.count, cell_of(table, a)->share.count);
	return order ? order : OP_COMPARE(a, b);
}

// The report ranks by its first event, which need not be the one that is shown.
static struct op_error *add_ranked(struct table *table, const char *heading, size_t first,
				   size_t end, struct op_buffer *out)
{
	const struct op_row *rows = table->built.report.rows.items;
	OP_SCOPED(op_u32s) order = { 0 };
	for (size_t i = first; i < end; i++)
		if (rows[i].role != OP_ROW_SELF && cell_of(table, &rows[i])->share.count)
			OP_TRY_ALLOC(op_u32s_push(&order, i));
	if (!order.count)
		return NULL;
	OP_SORT_WITH(&order, compare_rows, table);
	if (heading)
		op_sheet_add_heading(out, heading);
	OP_VECTOR_FOR_EACH(index, &order) {
		const struct op_row *row = &rows[*index];
		bool is_named =
			!op_function_at(table->built.side.subject.resolver, row->function)->gap;
		struct op_sheet_row added = { .kind = OP_SHEET_FUNCTION,
					      .own = cell_of(table, row)->share.count,
					      .percent = cell_of(table, row)->share.percent,
					      .label = row->image,
					      .text = is_named ? row->symbol : "(no symbol)",
					      .value = path_of(table, row) };
		OP_TRY(key_of(table, row, &added.key));
		op_sheet_add(out, added);
	}
	return NULL;
}

struct op_error *op_list_functions(const void *question, const struct op_notices *notices,
				   struct op_buffer *out)
{
	OP_SCOPED(table) table = { 0 };
	OP_TRY(build_table(&table, question, (struct op_view_options){ 0 }, notices));
	op_sheet_begin(out, &table.event.facts);
	return add_ranked(&table, NULL, 0, table.built.report.rows.count, out);
}

static struct op_error *add_block(struct table *table, size_t at, struct op_buffer *out)
{
	const struct op_rows *rows = &table->built.report.rows;
	size_t first = at, end = at + 1;
	while (first && rows->items[first - 1].role == OP_ROW_CALLER)
		first--;
	while (end < rows->count &&
	       (rows->items[end].role == OP_ROW_CALLEE || rows->items[end].role == OP_ROW_SELF))
		end++;
	const struct op_cell *cell = cell_of(table, &rows->items[at]);
	table->event.facts.own = cell->self.count;
	table->event.facts.calls = cell->share.count - cell->self.count;
	op_sheet_begin(out, &table->event.facts);
	OP_TRY(add_ranked(table, "Called by", first, at, out));
	return add_ranked(table, "Calls", at + 1, end, out);
}

struct op_error *op_list_calls(const void *question, const struct op_notices *notices,
			       struct op_buffer *out)
{
	// Inclusive, so that recursion counts a sample once.
	struct op_view_options view = { .arcs = true, .inclusive = true };
	OP_SCOPED(table) table = { 0 };
	OP_AUTO(op_error) *err = build_table(&table, question, view, notices);
	const struct op_profile *profile = &table.built.side.subject.profile;
	// That takes whole stacks. The original's sessions have arcs, and others may have nothing.
	if (err && err->code == ENODATA && !table.built.report.profile &&
	    (profile->groups.count || profile->arcs.count)) {
		op_error_free(OP_TAKE(err));
		table_release(&table);
		table = (struct table){ 0 };
		view.inclusive = false;
		err = build_table(&table, question, view, notices);
	}
	OP_TRY(OP_TAKE(err));
	OP_VECTOR_FOR_EACH(row, &table.built.report.rows) {
		uint64_t key;
		if (row->role != OP_ROW_SYMBOL)
			continue;
		OP_TRY(key_of(&table, row, &key));
		if (key == ((const struct op_question *)question)->function)
			return add_block(&table, row - table.built.report.rows.items, out);
	}
	return op_explain_missing_function();
}
