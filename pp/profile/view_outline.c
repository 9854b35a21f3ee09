// The outline: symbols within their images, and those within applications or within threads.
#include "pp/profile/caveats.h"
#include "pp/profile/symbol_rows.h"

struct outline {
	struct op_graph graph;
	struct op_ranking ranking;
	struct op_symbol_rows rows;
	bool has_threads;
	struct op_u32s listed; // By function: its index in the report's listing, plus one.
};

static void outline_release(struct outline *outline)
{
	op_graph_release(&outline->graph);
	op_ranking_release(&outline->ranking);
	op_symbol_rows_release(&outline->rows);
	op_u32s_release(&outline->listed);
}

static bool is_in_own_image(const struct op_graph_symbol *symbol)
{
	return op_symbol_build(symbol) == op_symbol_owner(symbol)->build;
}

static int compare_at(enum op_role level, const struct op_graph_symbol *a,
		      const struct op_graph_symbol *b)
{
	const struct op_owner *first = op_symbol_owner(a), *second = op_symbol_owner(b);
	int order = OP_COMPARE(first->tgid, second->tgid);
	order = order ? order : strcmp(first->path, second->path);
	if (order || level == OP_ROW_PROCESS || level == OP_ROW_OWNER)
		return order;
	order = OP_COMPARE(first->tid, second->tid);
	if (order || level == OP_ROW_THREAD)
		return order;
	order = OP_COMPARE(is_in_own_image(b), is_in_own_image(a));
	return order ? order : strcmp(op_symbol_build(a)->path, op_symbol_build(b)->path);
}

static int compare_symbols(const void *left, const void *right, void *context)
{
	const struct op_graph *graph = context;
	const struct op_ranked *a = left, *b = right;
	int order = compare_at(OP_ROW_IMAGE, &graph->symbols.items[a->symbol],
			       &graph->symbols.items[b->symbol]);
	return order ? order : op_compare_ranked(graph, a, b);
}

// Adds a row for the process, thread, application or image that starts at that symbol, if one does.
static struct op_error *add_heading(struct outline *outline, enum op_role level, size_t at)
{
	const struct op_ranking *ranking = &outline->ranking;
	const struct op_graph_symbol *symbols = outline->graph.symbols.items,
				     *first = &symbols[ranking->items[at].symbol];
	if ((at && !compare_at(level, first, &symbols[ranking->items[at - 1].symbol])) ||
	    (level == OP_ROW_IMAGE && !outline->has_threads && is_in_own_image(first)))
		return NULL;
	OP_SCOPED(op_u64s) sum = { 0 };
	OP_TRY_ALLOC(op_u64s_extend(&sum, outline->graph.columns));
	for (;
	     at < ranking->count && !compare_at(level, first, &symbols[ranking->items[at].symbol]);
	     at++)
		if (level != OP_ROW_OWNER || is_in_own_image(&symbols[ranking->items[at].symbol]))
			OP_TRY_ALLOC(op_add_counts(&sum, ranking->items[at].counts, sum.count));
	const struct op_owner *owner = op_symbol_owner(first);
	struct op_row row = { .role = level,
			      .image = level == OP_ROW_IMAGE ? op_symbol_build(first)->path :
							       owner->path,
			      .id = level == OP_ROW_THREAD ? owner->tid : owner->tgid };
	OP_TRY_ALLOC(
		op_report_add_row(outline->rows.report, row, sum.items, &outline->graph.totals));
	return NULL;
}

static struct op_error *list_function(const struct op_graph_symbol *symbol,
				      struct op_report *report)
{
	const struct op_function *function = op_symbol_function(symbol);
	struct op_listed listed = { .name = symbol->name,
				    .start = symbol->start,
				    .vma = symbol->vma,
				    .first_byte = report->code.size };
	struct op_image_symbols *symbols;
	OP_TRY(op_resolve_image(symbol->input->resolver, function->image, &symbols));
	if (report->has_details && function->size)
		OP_TRY(op_image_symbols_bytes(symbols, function->address, function->size,
					      &report->code));
	listed.byte_count = report->code.size - listed.first_byte;
	OP_TRY_ALLOC(op_listing_push(&report->listed, listed));
	return NULL;
}

static int compare_details(const void *left, const void *right, void *context)
{
	const struct op_row *rows = context, *a = &rows[*(const uint32_t *)left],
			    *b = &rows[*(const uint32_t *)right];
	return OP_COMPARE(op_pack(a->id, a->number), op_pack(b->id, b->number));
}

// A function is listed once, however many threads ran it.
static struct op_error *list_functions(struct outline *outline, struct op_report *report)
{
	OP_TRY_ALLOC(op_u32s_extend(&outline->listed,
				    op_function_count(outline->graph.input->resolver)));
	OP_VECTOR_FOR_EACH(row, &report->rows) {
		if (row->role < OP_ROW_CALLER)
			continue;
		const struct op_graph_symbol *symbol = &outline->graph.symbols.items[row->id];
		uint32_t *listed = &outline->listed.items[symbol->function];
		if (!*listed) {
			OP_TRY(list_function(symbol, report));
			*listed = report->listed.count;
		}
		row->id = *listed - 1;
		row->image = op_symbol_build(symbol)->path;
		if (row->role != OP_ROW_DETAIL)
			continue;
		row->number = report->listed.items[row->id].detail_count++;
		OP_TRY_ALLOC(op_u32s_push(&report->details, row - report->rows.items));
	}
	OP_SORT_WITH(&report->details, compare_details, report->rows.items);
	return NULL;
}

static struct op_error *build_outline(const struct op_view_input *input, struct op_report *report)
{
	OP_SCOPED(outline) outline = { .graph = op_graph_for(input, op_row_width(input->profile)),
				       .rows = { .graph = &outline.graph, .report = report },
				       .has_threads = input->profile->query.grouping & OP_BY_TGID };
	struct op_ranking *ranking = &outline.ranking;
	OP_TRY(op_graph_count(&outline.graph));
	if (input->options->arcs && !outline.graph.arcs.list.count)
		op_explain_lack_of_arcs(input->profile, input->notices);
	OP_TRY(op_rank_symbols(&outline.graph, ranking));
	OP_TRY(op_symbol_rows_start(&outline.rows));
	OP_SORT_WITH(ranking, compare_symbols, &outline.graph);
	for (size_t at = 0; at < ranking->count; at++) {
		OP_TRY(add_heading(&outline, outline.has_threads ? OP_ROW_PROCESS : OP_ROW_OWNER,
				   at));
		if (outline.has_threads)
			OP_TRY(add_heading(&outline, OP_ROW_THREAD, at));
		OP_TRY(add_heading(&outline, OP_ROW_IMAGE, at));
		OP_TRY(op_add_symbol_rows(&outline.rows, &ranking->items[at]));
	}
	return list_functions(&outline, report);
}

const struct op_view_ops op_outline_view = { OP_BY_EVENT, OP_MATCH_LEAF, OP_SPLIT_CLASSES,
					     build_outline };
