// The call tree, from the top down: each owner, and under each function those that it called.
#include "pp/profile/symbol_rows.h"

#define CUT UINT32_MAX

// A branch is named by its index plus one. Those of the owners grow from 0.
struct branch {
	uint32_t parent;
	uint32_t index;
	struct op_ranked ranked; // Its symbol is an owner at the top, and may be CUT below that.
};
OP_DEFINE_VECTOR(branches, struct branch)

struct tree {
	struct op_graph graph;
	struct op_counter totals; // By parent and symbol.
	struct op_u64s own;	  // In the same order.
	struct op_u32s places;
	struct branches branches; // In order, once all are counted.
	struct op_u32s first_children;
};

static void tree_release(struct tree *tree)
{
	op_graph_release(&tree->graph);
	op_counter_release(&tree->totals);
	op_u64s_release(&tree->own);
	op_u32s_release(&tree->places);
	branches_release(&tree->branches);
	op_u32s_release(&tree->first_children);
}

static bool descend(struct tree *tree, const struct op_group *group, uint32_t symbol,
		    uint32_t *branch)
{
	bool added = op_counter_add_group(&tree->totals, op_pack(*branch, symbol),
					  tree->graph.input->profile, group, branch);
	++*branch;
	return added;
}

static struct op_error *add_stack(struct tree *tree, const struct op_group *group)
{
	const struct op_view_input *input = tree->graph.input;
	const struct op_profile *profile = input->profile;
	uint32_t owner, symbol, branch = 0;
	OP_TRY(op_resolve_stack(input->resolver, group->key.stack, &tree->places));
	OP_TRY_ALLOC(op_owner_of(input->owners, group,
				 op_profile_build(profile, group->key.application), &owner) &&
		     descend(tree, group, owner, &branch) &&
		     (group->key.cut == OP_WHOLE || descend(tree, group, CUT, &branch)));
	for (size_t i = tree->places.count; i--;) {
		const struct op_place *place = op_place_at(input->resolver, tree->places.items[i]);
		if (op_image_is_interrupt(&profile->images.items[place->frame.image].info))
			continue;
		OP_TRY(op_graph_symbol_for(&tree->graph, owner, place->function, &symbol));
		OP_TRY_ALLOC(descend(tree, group, symbol, &branch));
	}
	OP_TRY_ALLOC(op_u64s_extend(&tree->own, tree->totals.counts.count));
	op_add_group(profile, tree->own.items + (branch - 1) * tree->totals.columns, group);
	op_add_group(profile, tree->graph.totals.items, group);
	return NULL;
}

static int compare_branches(const void *left, const void *right, void *graph)
{
	const struct branch *a = left, *b = right;
	if (a->parent != b->parent)
		return OP_COMPARE(a->parent, b->parent);
	if (a->parent && a->ranked.symbol != CUT && b->ranked.symbol != CUT)
		return op_compare_ranked(graph, &a->ranked, &b->ranked);
	int order = OP_COMPARE(a->ranked.symbol, b->ranked.symbol);
	if (a->parent)
		return order;
	if (a->ranked.counts[0] != b->ranked.counts[0])
		order = OP_COMPARE(b->ranked.counts[0], a->ranked.counts[0]);
	return ((const struct op_graph *)graph)->input->options->reverse ? -order : order;
}

static struct op_error *order_branches(struct tree *tree)
{
	OP_TRY(op_describe_for_sorting(&tree->graph));
	for (uint32_t i = 0; i < tree->totals.keys.count; i++) {
		uint64_t key = tree->totals.keys.items[i];
		struct branch branch = { key >> 32,
					 i,
					 { .symbol = key,
					   .role = OP_ROW_SYMBOL,
					   .counts = op_counter_row(&tree->totals, i) } };
		if (op_reaches(branch.ranked.counts, &tree->graph.totals,
			       tree->graph.input->options->threshold))
			OP_TRY_ALLOC(branches_push(&tree->branches, branch));
	}
	struct branches *branches = &tree->branches;
	OP_SORT_WITH(branches, compare_branches, &tree->graph);
	OP_TRY_ALLOC(op_u32s_extend(&tree->first_children, tree->totals.keys.count + 1));
	for (size_t at = branches->count; at--;)
		tree->first_children.items[branches->items[at].parent] = at + 1;
	return NULL;
}

static struct op_error *add_row(const struct tree *tree, struct op_symbol_rows *rows,
				const struct branch *branch, uint32_t depth)
{
	const struct op_view_input *input = tree->graph.input;
	struct op_row row = { .role = OP_ROW_OWNER, .symbol = OP_CUT_FRAME };
	if (!branch->parent) {
		const struct op_owner *owner = &input->owners->list.items[branch->ranked.symbol];
		row.symbol = input->options->long_names ? owner->path : owner->name;
	} else if (branch->ranked.symbol != CUT) {
		OP_TRY(op_row_for(rows, &branch->ranked, &row));
	}
	row.depth = depth;
	struct op_report *report = rows->report;
	size_t columns = input->profile->columns.count;
	const uint64_t *own = tree->own.items + branch->index * tree->totals.columns;
	OP_TRY_ALLOC(op_report_add_row(report, row, branch->ranked.counts, &tree->graph.totals));
	for (size_t column = 0; column < columns; column++)
		report->cells.items[report->cells.count - columns + column].self =
			op_share_in(input->profile, own, &tree->graph.totals, column);
	return NULL;
}

// Without recursion, as a stack may be of any depth.
static struct op_error *add_rows(const struct tree *tree, struct op_symbol_rows *rows)
{
	const struct branches *branches = &tree->branches;
	OP_SCOPED(op_u32s) next = { 0 }; // For each depth, a position in `branches` plus one; or 0.
	OP_TRY_ALLOC(op_u32s_push(&next, tree->first_children.items[0]));
	while (next.count) {
		uint32_t at = next.items[next.count - 1];
		if (!at) {
			next.count--;
			continue;
		}
		const struct branch *branch = &branches->items[at - 1];
		OP_TRY(add_row(tree, rows, branch, next.count - 1));
		next.items[next.count - 1] =
			at < branches->count && branch[1].parent == branch->parent ? at + 1 : 0;
		OP_TRY_ALLOC(op_u32s_push(&next, tree->first_children.items[branch->index + 1]));
	}
	return NULL;
}

static struct op_error *build_tree(const struct op_view_input *input, struct op_report *report)
{
	size_t columns = op_row_width(input->profile);
	OP_SCOPED(tree) tree = { .graph = op_graph_for(input, columns), .totals.columns = columns };
	OP_TRY_ALLOC(op_u64s_extend(&tree.graph.totals, columns));
	OP_COUNTING_ACTIVITY(counting, input);
	OP_VECTOR_FOR_EACH(group, &input->profile->groups) {
		OP_TRY(add_stack(&tree, group));
		op_activity_step(&counting);
	}
	OP_TRY(order_branches(&tree));
	OP_SCOPED(op_symbol_rows) rows = { .graph = &tree.graph, .report = report };
	OP_TRY(op_symbol_rows_start(&rows));
	report->shows_self = true;
	report->owner_heading = NULL;
	return add_rows(&tree, &rows);
}

const struct op_view_ops op_tree_view = { OP_BY_EVENT | OP_BY_CALLERS, OP_MATCH_PROCESS,
					  OP_SPLIT_COLUMNS, build_tree };
