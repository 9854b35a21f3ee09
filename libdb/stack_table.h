// Stacks, hash-consed into a tree of (parent, frame) nodes, so that each is stored once.
// A stack's id is its innermost node. Ids below OP_CUT_ROOTS are the roots, and have no frame.
#pragma once

#include "libdb/model.h"
#include "libutil/map.h"

struct op_node {
	uint32_t parent, frame;
};

static inline uint64_t op_frame_hash(struct op_frame frame)
{
	return op_hash_u64(frame.offset * 2 + frame.is_return + ((uint64_t)frame.image << 44));
}

static inline bool op_frame_equal(struct op_frame a, struct op_frame b)
{
	return a.offset == b.offset && a.image == b.image && a.is_return == b.is_return;
}

OP_DEFINE_VECTOR(op_frames, struct op_frame)
OP_DEFINE_VECTOR(op_nodes, struct op_node)
OP_DEFINE_MAP(op_frame_map, struct op_frame, uint32_t, op_frame_hash, op_frame_equal)

/** A zeroed one is empty. A parent's id is always below its child's. */
struct op_stack_table {
	struct op_frames frames;
	struct op_nodes nodes; // Node N is at N - OP_CUT_ROOTS.
	struct op_frame_map frame_ids;
	// Most nodes are added right after their parent, and are found there. This has the others.
	struct op_id_map branches;
	// The stack added last, outermost first.
	enum op_cut last_cut;
	struct op_frames last_frames;
	struct op_u32s last_nodes;
};

void op_stack_table_release(struct op_stack_table *table);

// Each of these gives the id, adding what is new. They fail only when out of memory.
OP_MUST_CHECK bool op_stack_table_child(struct op_stack_table *table, uint32_t parent,
					struct op_frame frame, uint32_t *ret);
/** `frames` are innermost first. */
OP_MUST_CHECK bool op_stack_table_add(struct op_stack_table *table, const struct op_frames *frames,
				      enum op_cut cut, uint32_t *ret);

static inline bool op_is_root(uint32_t node)
{
	return node < OP_CUT_ROOTS;
}

static inline struct op_node op_node_at(const struct op_nodes *nodes, uint32_t node)
{
	return nodes->items[node - OP_CUT_ROOTS];
}
