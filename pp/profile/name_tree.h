// A profile's stacks as one tree: the root, the owners, and then frames that read differently.
#pragma once

#include "pp/profile/views.h"

#define OP_TREE_ROOT 0

struct op_name_node {
	uint64_t path; // A hash, by which the other tree of a comparison knows the same node.
	const char *name;
	enum op_box_kind kind;
	uint32_t parent, depth, children;
	uint64_t count, weight; // With callees. The weight is the estimate, or else the count.
	uint64_t own_weight;
};
OP_DEFINE_VECTOR(op_name_nodes, struct op_name_node)

/** A zeroed one is empty. */
struct op_name_tree {
	struct op_name_nodes nodes; // A parent comes before its children.
	struct op_id_map by_path;
};

void op_name_tree_release(struct op_name_tree *tree);
/** Fill trees[OP_AFTER], and in a comparison the other. Names may be kept in `strings`. */
struct op_error *op_grow_name_trees(struct op_name_tree trees[OP_SIDES],
				    const struct op_view_input *input, struct op_strings *strings);
/** NULL if it has no such node. */
const struct op_name_node *op_name_node_at(const struct op_name_tree *tree, uint64_t path);
