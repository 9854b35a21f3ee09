#include "pp/profile/symbol_rows.h"

#include <math.h>

#include "pp/profile/changes.h"

static void release_all(struct op_rankings *rankings)
{
	OP_VECTOR_FOR_EACH(ranking, rankings)
		op_ranking_release(ranking);
	op_rankings_release(rankings);
}

void op_symbol_rows_release(struct op_symbol_rows *rows)
{
	release_all(&rows->callers);
	release_all(&rows->callees);
	release_all(&rows->details);
	op_u64s_release(&rows->running);
}

static bool index_links(const struct op_graph *graph, const struct op_links *links,
			enum op_role role, struct op_rankings *by_symbol)
{
	if (!op_rankings_extend(by_symbol, graph->symbols.count))
		return false;
	for (size_t i = 0; i < links->list.count; i++) {
		const struct op_link *link = &links->list.items[i];
		struct op_ranked ranked = { role == OP_ROW_CALLER ? link->from : link->to, role,
					    op_counter_row(&links->counter, i), link->place };
		if (graph->symbols.items[ranked.symbol].verdict != OP_EXCLUDED &&
		    !op_ranking_push(
			    &by_symbol->items[role == OP_ROW_CALLER ? link->to : link->from],
			    ranked))
			return false;
	}
	return true;
}

static bool has_several_owners(const struct op_graph *graph)
{
	const struct op_owner *first = NULL;
	OP_VECTOR_FOR_EACH(symbol, &graph->symbols) {
		if (symbol->verdict != OP_KEPT && !graph->input->options->arcs)
			continue;
		if (first && first != op_symbol_owner(symbol))
			return true;
		first = op_symbol_owner(symbol);
	}
	return false;
}

struct op_error *op_symbol_rows_start(struct op_symbol_rows *rows)
{
	const struct op_graph *graph = rows->graph;
	const struct op_view_options *options = graph->input->options;
	struct op_report *report = rows->report;
	enum op_owner_kind kind = graph->input->owners->kind;
	report->shows_vma = options->addresses;
	report->shows_running = options->accumulated;
	report->shows_self = options->inclusive && !options->arcs;
	report->shows_change = graph->input->baseline;
	report->shows_location = options->locations;
	report->has_details = options->details;
	report->has_arcs = options->arcs;
	if (kind)
		report->owner_heading = op_owner_kind_names[kind - 1];
	else if (!graph->input->baseline && has_several_owners(graph))
		report->owner_heading = OP_APPLICATION_HEADING;
	OP_TRY_ALLOC(index_links(graph, &graph->arcs, OP_ROW_CALLER, &rows->callers) &&
		     index_links(graph, &graph->arcs, OP_ROW_CALLEE, &rows->callees) &&
		     index_links(graph, &graph->details, OP_ROW_DETAIL, &rows->details));
	return NULL;
}

// The original gives the path where it found the file, which may be within an archive.
static struct op_error *find_long_name(const struct op_graph_symbol *symbol, const char **ret)
{
	uint32_t image = op_symbol_function(symbol)->image;
	struct op_image_symbols *symbols;
	*ret = op_symbol_build(symbol)->path;
	if (symbol->input->profile->images.items[image].origin != OP_FROM_ORIGINAL)
		return NULL;
	OP_TRY(op_resolve_image(symbol->input->resolver, image, &symbols));
	*ret = symbols->files.code ? symbols->files.code->path : *ret;
	return NULL;
}

static struct op_error *locate_link(const struct op_view_input *input, uint32_t place,
				    struct op_row *row)
{
	if (input->options->locations)
		OP_TRY(op_locate_place(input->resolver, place));
	row->source = op_place_at(input->resolver, place)->line;
	return input->options->addresses ?
		       op_frame_vma(input->resolver, op_place_at(input->resolver, place)->frame,
				    &row->vma) :
		       NULL;
}

struct op_error *op_row_for(struct op_symbol_rows *rows, const struct op_ranked *ranked,
			    struct op_row *ret)
{
	const struct op_view_input *input = rows->graph->input;
	OP_TRY(op_graph_describe(rows->graph, ranked->symbol));
	const struct op_graph_symbol *symbol = &rows->graph->symbols.items[ranked->symbol];
	const struct op_owner *owner = op_symbol_owner(symbol);
	*ret = (struct op_row){ .role = ranked->role,
				.image = op_symbol_build(symbol)->name,
				.application =
					input->options->long_names ? owner->path : owner->name,
				.symbol = symbol->name,
				.source = symbol->start,
				.vma = symbol->vma,
				.id = ranked->symbol,
				.function = symbol->function };
	if (ranked->place)
		OP_TRY(locate_link(input, ranked->place - 1, ret));
	if (input->options->long_names)
		OP_TRY(find_long_name(symbol, &ret->image));
	else if (ret->source.file)
		ret->source.file = op_base_name(ret->source.file);
	rows->report->shows_image |= op_symbol_build(symbol) != owner->build;
	rows->report->has_wide_vma |= ret->vma > UINT32_MAX;
	return NULL;
}

// Rows that are each other's peers.
struct peers {
	const struct op_u64s *totals;
	struct op_u64s *running;
};

static struct op_cell cell_of(const struct op_graph *graph, const uint64_t *counts,
			      const struct op_u64s *totals, size_t column)
{
	struct op_cell cell = { .share = op_share_in(graph->input->profile, counts, totals,
						     column) };
	if (!graph->input->baseline)
		return cell;
	size_t earlier = column + op_row_width(graph->input->profile);
	double before = op_percent(counts[earlier], graph->totals.items[earlier]),
	       after = op_percent(counts[column], graph->totals.items[column]);
	if (before > 0 && after > 0)
		cell.change = (after - before) / before * 100;
	else if (after > 0)
		cell.presence = OP_ONLY_IN_SECOND;
	else if (before > 0)
		cell = (struct op_cell){ .share.count = counts[earlier],
					 .presence = OP_ONLY_IN_FIRST };
	cell.count_before = counts[earlier];
	return cell;
}

static bool change_reaches_threshold(const struct op_symbol_rows *rows, const uint64_t *counts)
{
	const struct op_column_changes *columns = &rows->report->changes.columns;
	for (size_t column = 0; column < columns->count; column++) {
		struct op_change change = op_change_of(rows->graph, rows->report, counts, column);
		if (100 * fabs(change.after - change.before) >=
		    rows->graph->input->options->threshold * columns->items[column].total.before)
			return true;
	}
	return false;
}

static bool reaches_threshold(const struct op_symbol_rows *rows, const uint64_t *counts,
			      const struct op_u64s *totals)
{
	const struct op_graph *graph = rows->graph;
	if (rows->report->baseline)
		return graph->input->options->threshold <= 0 ||
		       change_reaches_threshold(rows, counts);
	for (size_t column = 0; column < graph->input->profile->columns.count; column++) {
		struct op_cell cell = cell_of(graph, counts, totals, column);
		if (cell.presence ||
		    (graph->input->baseline ? fabs(cell.change) : cell.share.percent) >=
			    graph->input->options->threshold)
			return true;
	}
	return false;
}

static struct op_error *add_row(struct op_symbol_rows *rows, const struct op_ranked *ranked,
				struct peers peers)
{
	const struct op_graph *graph = rows->graph;
	const struct op_profile *profile = graph->input->profile;
	struct op_row row;
	OP_TRY(op_row_for(rows, ranked, &row));
	OP_TRY_ALLOC(op_add_counts(peers.running, ranked->counts, graph->columns));
	row.first_cell = rows->report->cells.count;
	for (size_t column = 0; column < profile->columns.count; column++) {
		struct op_cell cell = cell_of(graph, ranked->counts, peers.totals, column);
		cell.running = op_share_in(profile, peers.running->items, peers.totals, column);
		cell.self = op_share_in(profile, op_counter_row(&graph->own, ranked->symbol),
					peers.totals, column);
		if (rows->report->baseline)
			cell.estimated = op_change_of(graph, rows->report, ranked->counts, column);
		OP_TRY_ALLOC(op_cells_push(&rows->report->cells, cell));
	}
	OP_TRY_ALLOC(op_rows_push(&rows->report->rows, row));
	return NULL;
}

static struct op_error *add_nested(struct op_symbol_rows *rows, const struct op_ranking *nested,
				   bool backwards)
{
	const struct op_graph *graph = rows->graph;
	OP_SCOPED(op_u64s) sum = { 0 };
	OP_SCOPED(op_u64s) running = { 0 };
	for (size_t i = 0; i < nested->count; i++)
		OP_TRY_ALLOC(op_add_counts(&sum, nested->items[i].counts, graph->columns));
	struct peers peers = { graph->input->options->global_percent ? &graph->totals : &sum,
			       &running };
	for (size_t i = 0; i < nested->count; i++) {
		const struct op_ranked *ranked =
			&nested->items[backwards ? nested->count - 1 - i : i];
		if (ranked->role >= OP_ROW_SELF || reaches_threshold(rows, ranked->counts, &sum))
			OP_TRY(add_row(rows, ranked, peers));
	}
	return NULL;
}

static int compare_offsets(const void *left, const void *right, void *resolver)
{
	const struct op_ranked *a = left, *b = right;
	return OP_COMPARE(op_place_at(resolver, a->place - 1)->frame.offset,
			  op_place_at(resolver, b->place - 1)->frame.offset);
}

struct op_error *op_add_symbol_rows(struct op_symbol_rows *rows, const struct op_ranked *symbol)
{
	const struct op_graph *graph = rows->graph;
	struct op_ranking *callers = &rows->callers.items[symbol->symbol],
			  *callees = &rows->callees.items[symbol->symbol],
			  *details = &rows->details.items[symbol->symbol];
	if (!reaches_threshold(rows, symbol->counts, &graph->totals))
		return NULL;
	struct op_ranked self = { .symbol = symbol->symbol,
				  .role = OP_ROW_SELF,
				  .counts = op_counter_row(&graph->own, symbol->symbol) };
	OP_TRY_ALLOC(!graph->input->options->arcs || op_ranking_push(callees, self));
	op_rank_by_count(graph, callers);
	op_rank_by_count(graph, callees);
	OP_SORT_WITH(details, compare_offsets, graph->input->resolver);
	OP_TRY(add_nested(rows, callers, true));
	OP_TRY(add_row(rows, symbol, (struct peers){ &graph->totals, &rows->running }));
	OP_TRY(add_nested(rows, callees, false));
	return add_nested(rows, details, false);
}
