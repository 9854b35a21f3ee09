#include "libdb/stack_table.h"

void op_stack_table_release(struct op_stack_table *table)
{
	op_frames_release(&table->frames);
	op_nodes_release(&table->nodes);
	op_frame_map_release(&table->frame_ids);
	op_id_map_release(&table->branches);
	op_frames_release(&table->last_frames);
	op_u32s_release(&table->last_nodes);
}

static bool find_frame(struct op_stack_table *table, struct op_frame frame, uint32_t *ret)
{
	const uint32_t *known = op_frame_map_find(&table->frame_ids, frame);
	*ret = known ? *known : table->frames.count;
	return known || (op_frames_push(&table->frames, frame) &&
			 op_frame_map_put(&table->frame_ids, frame, *ret));
}

static bool find_child(struct op_stack_table *table, struct op_node child, uint32_t *ret)
{
	const uint32_t end = table->nodes.count + OP_CUT_ROOTS, next = child.parent + 1;
	*ret = next;
	if (next == end)
		return op_nodes_push(&table->nodes, child);
	if (!op_is_root(next) && op_node_at(&table->nodes, next).parent == child.parent &&
	    op_node_at(&table->nodes, next).frame == child.frame)
		return true;
	uint32_t *id = op_id_map_insert(&table->branches, op_pack(child.parent, child.frame));
	if (!id || (!*id && !op_nodes_push(&table->nodes, child)))
		return false;
	*ret = *id = *id ? *id : end;
	return true;
}

bool op_stack_table_child(struct op_stack_table *table, uint32_t parent, struct op_frame frame,
			  uint32_t *ret)
{
	struct op_node child = { .parent = parent };
	return find_frame(table, frame, &child.frame) && find_child(table, child, ret);
}

// Neighbouring samples share most of their callers, and those need no hashing.
static size_t count_shared(const struct op_stack_table *table, const struct op_frames *frames,
			   enum op_cut cut)
{
	size_t most = cut == table->last_cut ? OP_MIN(frames->count, table->last_nodes.count) : 0;
	size_t shared = 0;
	while (shared < most && op_frame_equal(table->last_frames.items[shared],
					       frames->items[frames->count - 1 - shared]))
		shared++;
	return shared;
}

bool op_stack_table_add(struct op_stack_table *table, const struct op_frames *frames,
			enum op_cut cut, uint32_t *ret)
{
	const size_t shared = count_shared(table, frames, cut), count = frames->count;
	table->last_cut = cut;
	table->last_nodes.count = 0;
	if (!op_frames_reserve(&table->last_frames, count) ||
	    !op_u32s_reserve(&table->last_nodes, count))
		return false;
	struct op_frame *path = table->last_frames.items;
	uint32_t *ids = table->last_nodes.items;
	// In passes, so that the cache misses of different frames overlap.
	for (size_t i = shared; i < count; i++) {
		path[i] = frames->items[count - 1 - i];
		op_frame_map_prefetch(&table->frame_ids, path[i]);
	}
	for (size_t i = shared; i < count; i++)
		if (!find_frame(table, path[i], &ids[i]))
			return false;
	for (size_t i = shared; i < count; i++)
		if (!find_child(table, (struct op_node){ i ? ids[i - 1] : cut, ids[i] }, &ids[i]))
			return false;
	table->last_nodes.count = count;
	*ret = count ? ids[count - 1] : cut;
	return true;
}
