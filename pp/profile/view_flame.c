// The flame graph: which nodes of the tree get a box, and where.
#include <inttypes.h>
#include <math.h>

#include "pp/profile/name_tree.h"

#define MOST_BOXES 10000 // With names. Each may have one more, for the rest of its callees.
#define MOST_DEPTH 500
#define LEAST_PERCENT 0.01
// When there are too many, a box this deep needs twice the width, so that a few deep stacks do not
// use up all boxes.
#define HALVING_DEPTH 50
#define GAP_BETWEEN_SIDES 0.01

struct piece {
	struct op_name_node node;
	uint32_t index;
	uint64_t start; // In units of weight.
};
OP_DEFINE_VECTOR(pieces, struct piece)

struct layout {
	const struct op_view_input *input;
	struct op_report *report;
	struct op_name_tree trees[OP_SIDES];
	double totals[OP_SIDES]; // What each root stands for, in the unit of changes.
	struct pieces pieces;
};

static void layout_release(struct layout *layout)
{
	op_name_tree_release(&layout->trees[OP_BEFORE]);
	op_name_tree_release(&layout->trees[OP_AFTER]);
	pieces_release(&layout->pieces);
}

static const struct op_name_node *root_of(const struct layout *layout, enum op_side side)
{
	return &layout->trees[side].nodes.items[OP_TREE_ROOT];
}

static const struct op_profile *profile_of(const struct layout *layout, enum op_side side)
{
	return side == OP_BEFORE ? layout->input->baseline->profile : layout->input->profile;
}

// A parent ranks before its children, so any number of the first make a tree.
static int compare_claims(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
	int order = OP_COMPARE((double)b->node.weight / (HALVING_DEPTH + b->node.depth),
			       (double)a->node.weight / (HALVING_DEPTH + a->node.depth));
	return order ? order : OP_COMPARE(a->index, b->index);
}

// By name, so that a function keeps its place from one graph to the next.
static int compare_siblings(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
	int order = OP_COMPARE(a->node.depth, b->node.depth);
	order = order ? order : OP_COMPARE(a->node.parent, b->node.parent);
	order = order ? order : strcmp(a->node.name, b->node.name);
	return order ? order : OP_COMPARE(a->node.kind, b->node.kind);
}

static int compare_places(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
	return a->start != b->start ? OP_COMPARE(a->start, b->start) :
				      OP_COMPARE(a->node.depth, b->node.depth);
}

static struct op_error *choose_pieces(struct layout *layout, enum op_side side)
{
	const struct op_name_nodes *nodes = &layout->trees[side].nodes;
	double least = fmax(layout->input->options->threshold, LEAST_PERCENT);
	struct pieces *pieces = &layout->pieces;
	pieces->count = 0;
	for (uint32_t index = 0; index < nodes->count; index++) {
		const struct op_name_node *node = &nodes->items[index];
		if (index == OP_TREE_ROOT ||
		    (node->depth < MOST_DEPTH &&
		     op_percent(node->weight, root_of(layout, side)->weight) >= least))
			OP_TRY_ALLOC(pieces_push(pieces, (struct piece){ *node, .index = index }));
	}
	pieces_sort(pieces, compare_claims);
	pieces->count =
		OP_MIN(pieces->count, MOST_BOXES / (layout->input->baseline ? OP_SIDES : 1));
	layout->report->flame.is_partial |= pieces->count < nodes->count;
	return NULL;
}

// What is left of a parent, as its children get their places.
struct remainder {
	uint64_t start, weight;
	uint32_t children;
};
OP_DEFINE_MAP(remainders, uint64_t, struct remainder, op_hash_u64, op_equal_u64)

static struct op_error *add_rest(struct layout *layout, enum op_side side, uint32_t depth,
				 const struct remainder *rest)
{
	if (op_percent(rest->weight, root_of(layout, side)->weight) < LEAST_PERCENT)
		return NULL;
	OP_AUTO_FREE char *name = depth == MOST_DEPTH ?
					  strdup("[deeper frames]") :
					  op_format("[%" PRIu32 " more]", rest->children);
	struct piece piece = { { .name = name ? op_strings_keep(&layout->report->strings, name) :
						NULL,
				 .kind = OP_BOX_REST,
				 .depth = depth,
				 .weight = rest->weight },
			       .start = rest->start };
	OP_TRY_ALLOC(piece.node.name && pieces_push(&layout->pieces, piece));
	return NULL;
}

static struct op_error *place_pieces(struct layout *layout, enum op_side side)
{
	struct pieces *pieces = &layout->pieces;
	OP_SCOPED(remainders) remainders = { 0 };
	pieces_sort(pieces, compare_siblings);
	OP_VECTOR_FOR_EACH(piece, pieces) {
		const struct op_name_node *node = &piece->node;
		struct remainder *parent = remainders_find(&remainders, node->parent);
		if (parent) {
			piece->start = parent->start;
			parent->start += node->weight;
			parent->weight -= node->weight;
			parent->children--;
		}
		struct remainder own = { piece->start, node->weight - node->own_weight,
					 node->children };
		OP_TRY_ALLOC(remainders_put(&remainders, piece->index, own));
	}
	for (size_t i = pieces->count; i--;) {
		const struct remainder *rest = remainders_find(&remainders, pieces->items[i].index);
		if (rest)
			OP_TRY(add_rest(layout, side, pieces->items[i].node.depth + 1, rest));
	}
	pieces_sort(pieces, compare_places);
	return NULL;
}

static struct op_change change_at(const struct layout *layout, uint64_t path)
{
	double values[OP_SIDES], variance = 0;
	for (enum op_side side = 0; side < OP_SIDES; side++) {
		const struct op_name_node *root = root_of(layout, side),
					  *node = op_name_node_at(&layout->trees[side], path);
		double part = node ? op_percent(node->weight, root->weight) / 100 : 0,
		       grain = layout->totals[side] / (double)OP_MAX(root->count, 1);
		values[side] = part * layout->totals[side];
		if (!op_event_is_timed(&profile_of(layout, side)->events.items->event))
			variance += grain * grain * (double)(node ? node->count : 1) *
				    (layout->report->baseline ? 1 : 1 - part);
	}
	return (struct op_change){ values[OP_BEFORE], values[OP_AFTER],
				   .margin = OP_NORMAL_95 * sqrt(variance) };
}

static struct op_error *lay_out_side(struct layout *layout, enum op_side side, double start,
				     double width)
{
	const struct op_profile *profile = profile_of(layout, side);
	struct op_flame *flame = &layout->report->flame;
	uint64_t total = root_of(layout, side)->weight;
	OP_TRY(choose_pieces(layout, side));
	OP_TRY(place_pieces(layout, side));
	OP_VECTOR_FOR_EACH(piece, &layout->pieces) {
		const struct op_name_node *node = &piece->node;
		struct op_box box = {
			.name = node->name,
			.kind = node->kind,
			.depth = node->depth,
			.start = start + width * op_percent(piece->start, total) / 100,
			.width = width * (node->depth ? op_percent(node->weight, total) / 100 : 1),
			.share = { node->count, .percent = op_percent(node->weight, total) },
			.self_percent = op_percent(node->own_weight, total),
		};
		if (profile->query.estimates)
			box.share.estimate =
				op_estimate_of(profile->events.items, node->count, node->weight);
		if (flame->is_comparison && node->kind != OP_BOX_REST)
			box.change = change_at(layout, node->path);
		if (flame->is_comparison && !node->depth)
			box.name = side == OP_BEFORE ? "before" : "after";
		flame->rows = OP_MAX(flame->rows, node->depth + 1);
		OP_TRY_ALLOC(op_boxes_push(&flame->boxes, box));
	}
	return NULL;
}

// Both are drawn, or what is gone would not be seen. They have one scale.
static struct op_error *lay_out_comparison(struct layout *layout)
{
	struct op_report *report = layout->report;
	report->flame.is_comparison = true;
	layout->totals[OP_BEFORE] =
		report->baseline ? report->changes.columns.items->total.before : 100;
	layout->totals[OP_AFTER] =
		report->baseline ? report->changes.columns.items->total.after : 100;
	double sum = layout->totals[OP_BEFORE] + layout->totals[OP_AFTER],
	       room = 1 - GAP_BETWEEN_SIDES,
	       first = room * (sum > 0 ? layout->totals[OP_BEFORE] / sum : 0.5);
	OP_TRY(lay_out_side(layout, OP_BEFORE, 0, first));
	return lay_out_side(layout, OP_AFTER, first + GAP_BETWEEN_SIDES, room - first);
}

static struct op_error *build_flame(const struct op_view_input *input, struct op_report *report)
{
	OP_TRY(op_require_stacks_of_one_event(input->profile, "a flame graph"));
	if (input->baseline) {
		OP_TRY(op_require_stacks_of_one_event(input->baseline->profile, "a flame graph"));
		// That checks that the two can be compared, and gives the verdict.
		OP_TRY(op_symbols_view.build(input, report));
	}
	OP_SCOPED(layout) layout = { .input = input, .report = report };
	OP_TRY(op_grow_name_trees(layout.trees, input, &report->strings));
	return input->baseline ? lay_out_comparison(&layout) :
				 lay_out_side(&layout, OP_AFTER, 0, 1);
}

const struct op_view_ops op_flame_view = { OP_BY_EVENT | OP_BY_CALLERS, OP_MATCH_PROCESS,
					   OP_SPLIT_NOTHING, build_flame };
