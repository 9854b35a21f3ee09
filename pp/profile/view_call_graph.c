// The call graph: for each function, its callers and callees, counted once for each time that
// the two are neighbours on a sampled stack.
#include "pp/profile/selection.h"
#include "pp/profile/symbol_rows.h"

OP_DEFINE_VECTOR(rankings, struct op_ranking)

struct graph {
	struct op_symbol_rows rows;
	struct op_counter arcs;		  // By caller and callee.
	struct rankings callers, callees; // For each symbol.
};

static void release_all(struct rankings *rankings)
{
	OP_VECTOR_FOR_EACH(ranking, rankings)
		op_ranking_release(ranking);
	rankings_release(rankings);
}

static void graph_release(struct graph *graph)
{
	op_symbol_rows_release(&graph->rows);
	op_counter_release(&graph->arcs);
	release_all(&graph->callers);
	release_all(&graph->callees);
}

static bool is_shown(const struct op_profile *profile, uint32_t application, uint32_t node)
{
	uint32_t image = op_profile_frame(profile, node).image;
	return op_profile_shows(profile, op_shown_application(profile, application, image), image);
}

static struct op_error *add_stack(struct graph *graph, const struct op_group *group)
{
	const struct op_profile *profile = graph->rows.input->profile;
	uint32_t application = group->key.application, node = group->key.stack, callee = 0, caller;
	bool shows_callee = is_shown(profile, application, node), knows_callee = shows_callee;
	if (shows_callee) {
		OP_TRY(op_symbol_rows_find(&graph->rows, application, node, &callee));
		op_counter_row(&graph->rows.own, callee)[group->key.event] += group->amount.count;
	}
	for (uint32_t parent;; node = parent) {
		OP_TRY(op_resolve_caller(graph->rows.input->resolver, node, &parent));
		if (op_is_root(parent))
			return NULL;
		// Arcs into and out of a chosen image tell who uses it, and what it uses.
		bool shows_caller = is_shown(profile, application, parent);
		bool shows_arc = profile->query.exclude_dependent ? shows_caller && shows_callee :
								    shows_caller || shows_callee;
		if (shows_arc) {
			if (!knows_callee)
				OP_TRY(op_symbol_rows_find(&graph->rows, application, node,
							   &callee));
			OP_TRY(op_symbol_rows_find(&graph->rows, application, parent, &caller));
			OP_TRY_ALLOC(op_counter_add(&graph->arcs, op_pack(caller, callee),
						    group->key.event, group->amount.count, NULL));
			callee = caller;
		}
		knows_callee = shows_arc;
		shows_callee = shows_caller;
	}
}

static struct op_error *index_arcs(struct graph *graph)
{
	size_t symbols = graph->rows.own.keys.count;
	OP_TRY_ALLOC(rankings_extend(&graph->callers, symbols) &&
		     rankings_extend(&graph->callees, symbols));
	for (size_t i = 0; i < graph->arcs.keys.count; i++) {
		uint32_t caller = graph->arcs.keys.items[i] >> 32,
			 callee = graph->arcs.keys.items[i];
		const uint64_t *counts = op_counter_row(&graph->arcs, i);
		OP_TRY_ALLOC(op_ranking_push(&graph->callers.items[callee],
					     (struct op_ranked){ caller, OP_ROW_CALLER, counts }));
		OP_TRY_ALLOC(op_ranking_push(&graph->callees.items[caller],
					     (struct op_ranked){ callee, OP_ROW_CALLEE, counts }));
	}
	return NULL;
}

static struct op_error *add_neighbours(const struct graph *graph, struct op_ranking *neighbours,
				       bool smallest_first, struct op_report *report)
{
	OP_SCOPED(op_u64s) totals = { 0 };
	OP_VECTOR_FOR_EACH(neighbour, neighbours)
		OP_TRY_ALLOC(op_add_counts(&totals, neighbour->counts, graph->arcs.columns));
	op_symbol_rows_sort(&graph->rows, neighbours->items, neighbours->count);
	for (size_t i = 0; i < neighbours->count; i++) {
		const struct op_ranked *neighbour =
			&neighbours->items[smallest_first ? neighbours->count - 1 - i : i];
		if (neighbour->role == OP_ROW_SELF ||
		    op_reaches(neighbour->counts, &totals, graph->rows.input->threshold))
			OP_TRY(op_symbol_rows_add(&graph->rows, neighbour, &totals, report));
	}
	return NULL;
}

static struct op_error *add_block(struct graph *graph, const struct op_ranked *symbol,
				  const struct op_u64s *totals, struct op_report *report)
{
	struct op_ranking *callees = &graph->callees.items[symbol->symbol];
	OP_TRY_ALLOC(op_ranking_push(
		callees, (struct op_ranked){ symbol->symbol, OP_ROW_SELF, symbol->counts }));
	OP_TRY(add_neighbours(graph, &graph->callers.items[symbol->symbol], true, report));
	OP_TRY(op_symbol_rows_add(&graph->rows, symbol, totals, report));
	return add_neighbours(graph, callees, false, report);
}

static struct op_error *build_call_graph(const struct op_view_input *input,
					 struct op_report *report)
{
	size_t columns = input->profile->events.count;
	OP_SCOPED(graph) graph = { .rows = { .input = input, .own.columns = columns },
				   .arcs.columns = columns };
	OP_VECTOR_FOR_EACH(group, &input->profile->groups)
		OP_TRY(add_stack(&graph, group));
	OP_TRY(index_arcs(&graph));

	OP_SCOPED(op_ranking) ranking = { 0 };
	OP_SCOPED(op_u64s) totals = { 0 };
	OP_TRY(op_symbol_rows_rank(&graph.rows, &ranking, &totals, report));
	OP_VECTOR_FOR_EACH(symbol, &ranking)
		if (op_reaches(symbol->counts, &totals, input->threshold))
			OP_TRY(add_block(&graph, symbol, &totals, report));
	return NULL;
}

const struct op_view_ops op_call_graph_view = { OP_BY_EVENT | OP_BY_CALLERS, OP_MATCH_ANY_FRAME,
						build_call_graph };
