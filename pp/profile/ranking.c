#include "pp/profile/ranking.h"

// What has gone from a comparison's second profile is shown with its count in the first.
static uint64_t shown_count(const struct op_graph *graph, const uint64_t *counts)
{
	return counts[0] || !graph->input->baseline ? counts[0] : op_first_counts(graph, counts)[0];
}

static int compare_sources(const struct op_graph *graph, struct op_source_line a,
			   struct op_source_line b)
{
	if (!a.file || !b.file)
		return OP_COMPARE(a.file != NULL, b.file != NULL);
	int order = graph->input->options->long_names ?
			    0 :
			    strcmp(op_base_name(a.file), op_base_name(b.file));
	order = order ? order : strcmp(a.file, b.file);
	return order ? order : OP_COMPARE(a.line, b.line);
}

static int compare_by(enum op_sort_key key, const struct op_graph *graph,
		      const struct op_ranked *left, const struct op_ranked *right)
{
	const struct op_graph_symbol *a = &graph->symbols.items[left->symbol],
				     *b = &graph->symbols.items[right->symbol];
	int order;
	switch (key) {
	case OP_SORT_SAMPLE:
		order = OP_COMPARE(shown_count(graph, right->counts),
				   shown_count(graph, left->counts));
		return order ? order : OP_COMPARE(left->role, right->role);
	case OP_SORT_IMAGE:
		return strcmp(op_symbol_build(a)->path, op_symbol_build(b)->path);
	case OP_SORT_APPLICATION:
		return strcmp(op_symbol_owner(a)->path, op_symbol_owner(b)->path);
	case OP_SORT_SYMBOL:
		return strcmp(a->name, b->name);
	case OP_SORT_SOURCE:
		return op_sorts_by(graph->input->options, key) ?
			       compare_sources(graph, a->start, b->start) :
			       0;
	default:
		order = op_sorts_by(graph->input->options, key) ? OP_COMPARE(a->vma, b->vma) : 0;
		return order ? order :
			       OP_COMPARE(op_symbol_function(a)->address,
					  op_symbol_function(b)->address);
	}
}

static int compare_by_default(const void *left, const void *right, void *graph)
{
	const struct op_ranked *a = left, *b = right;
	for (enum op_sort_key key = 0; key < OP_SORT_KEYS; key++) {
		int order = compare_by(key, graph, a, b);
		if (order)
			return order;
	}
	return OP_COMPARE(op_pack(a->symbol, a->place), op_pack(b->symbol, b->place));
}

int op_compare_ranked(const struct op_graph *graph, const struct op_ranked *a,
		      const struct op_ranked *b)
{
	const struct op_view_options *options = graph->input->options;
	int order = 0;
	for (size_t i = 0; !order && i < options->sort_key_count; i++)
		order = compare_by(options->sort_keys[i], graph, a, b);
	order = order ? order : compare_by_default(a, b, (void *)graph);
	return options->reverse ? -order : order;
}

static int compare_as_asked(const void *left, const void *right, void *graph)
{
	return op_compare_ranked(graph, left, right);
}

void op_rank_by_count(const struct op_graph *graph, struct op_ranking *ranking)
{
	OP_SORT_WITH(ranking, compare_by_default, graph);
}

struct op_error *op_describe_for_sorting(struct op_graph *graph)
{
	const struct op_view_options *options = graph->input->options;
	if (op_sorts_by(options, OP_SORT_SOURCE) || op_sorts_by(options, OP_SORT_VMA))
		for (uint32_t symbol = 0; symbol < graph->symbols.count; symbol++)
			OP_TRY(op_graph_describe(graph, symbol));
	return NULL;
}

struct op_error *op_rank_symbols(struct op_graph *graph, struct op_ranking *ranking)
{
	OP_TRY(op_describe_for_sorting(graph));
	for (uint32_t index = 0; index < graph->symbols.count; index++) {
		if (op_graph_lists(graph, index))
			OP_TRY_ALLOC(op_ranking_push(
				ranking,
				(struct op_ranked){ .symbol = index,
						    .role = OP_ROW_SYMBOL,
						    .counts = op_graph_counts(graph, index) }));
	}
	OP_SORT_WITH(ranking, compare_as_asked, graph);
	return NULL;
}
