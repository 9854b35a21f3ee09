#include "libdb/stack_table.h"

void op_stack_table_release(struct op_stack_table *table)
{
	op_frames_release(&table->frames);
	op_nodes_release(&table->nodes);
	op_frame_map_release(&table->frame_ids);
	op_u32s_release(&table->first_children);
	op_id_map_release(&table->later_children);
	op_u32s_release(&table->last_path);
}

bool op_stack_table_frame(struct op_stack_table *table, struct op_frame frame, uint32_t *ret)
{
	const uint32_t *known = op_frame_map_find(&table->frame_ids, frame);
	*ret = known ? *known : table->frames.count;
	return known || (op_frames_push(&table->frames, frame) &&
			 op_frame_map_put(&table->frame_ids, frame, *ret));
}

bool op_stack_table_child(struct op_stack_table *table, uint32_t parent, struct op_frame frame,
			  uint32_t *ret)
{
	if (!op_u32s_extend(&table->first_children, table->nodes.count + OP_CUT_ROOTS))
		return false;
	uint32_t *id = &table->first_children.items[parent];
	if (*id &&
	    op_frame_equal(table->frames.items[op_node_at(&table->nodes, *id).frame], frame)) {
		*ret = *id;
		return true;
	}
	struct op_node node = { .parent = parent };
	if (!op_stack_table_frame(table, frame, &node.frame))
		return false;
	id = *id ? op_id_map_insert(&table->later_children, op_pack(parent, node.frame)) : id;
	if (!id || (!*id && !op_nodes_push(&table->nodes, node)))
		return false;
	*id = *id ? *id : table->nodes.count - 1 + OP_CUT_ROOTS;
	*ret = *id;
	return true;
}

bool op_stack_table_add(struct op_stack_table *table, const struct op_frames *frames,
			enum op_cut cut, uint32_t *ret)
{
	struct op_u32s *path = &table->last_path;
	uint32_t node = cut;
	size_t shared = 0;
	// Neighbouring samples share most of their callers, and those need no hashing.
	for (; shared < path->count && shared < frames->count; shared++) {
		struct op_node last = op_node_at(&table->nodes, path->items[shared]);
		if (last.parent != node ||
		    !op_frame_equal(table->frames.items[last.frame],
				    frames->items[frames->count - 1 - shared]))
			break;
		node = path->items[shared];
	}
	path->count = shared;
	for (size_t left = frames->count - shared; left; left--)
		if (!op_stack_table_child(table, node, frames->items[left - 1], &node) ||
		    !op_u32s_push(path, node))
			return false;
	*ret = node;
	return true;
}
