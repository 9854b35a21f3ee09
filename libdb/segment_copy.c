#include "libdb/segment_copy.h"

void op_segment_copy_release(struct op_segment_copy *copy)
{
	op_segment_writer_free(OP_TAKE(copy->writer));
	op_id_map_release(&copy->known_images);
	op_id_map_release(&copy->known_tasks);
	op_u32s_release(&copy->images);
	op_u32s_release(&copy->tasks);
	op_u32s_release(&copy->nodes);
	op_u32s_release(&copy->path);
}

void op_segment_copy_from(struct op_segment_copy *copy, const struct op_segment *source)
{
	copy->source = source;
	copy->images.count = copy->tasks.count = copy->nodes.count = 0;
}

static uint32_t *place_of(struct op_id_map *known, const struct op_buffer *record)
{
	return record->failed ? NULL :
				op_id_map_insert(known, op_hash_bytes(record->data, record->size));
}

static bool copy_image(struct op_segment_copy *copy, uint32_t *index)
{
	uint32_t *copied = &copy->images.items[*index];
	if (!*copied) {
		const struct op_image_info *image = &copy->source->images.items[*index];
		OP_SCOPED(op_buffer) record = { 0 };
		op_encode_image(&record, image);
		uint32_t *known = place_of(&copy->known_images, &record);
		if (!known)
			return false;
		*copied = *known = *known ? *known : op_segment_add_image(copy->writer, image) + 1;
	}
	*index = *copied - 1;
	return true;
}

static bool copy_task(struct op_segment_copy *copy, uint32_t *index)
{
	uint32_t *copied = &copy->tasks.items[*index];
	if (!*copied) {
		struct op_task_info task = copy->source->tasks.items[*index];
		if (!copy_image(copy, &task.executable))
			return false;
		OP_SCOPED(op_buffer) record = { 0 };
		op_encode_task(&record, &task);
		uint32_t *known = place_of(&copy->known_tasks, &record);
		if (!known)
			return false;
		*copied = *known = *known ? *known : op_segment_add_task(copy->writer, &task) + 1;
	}
	*index = *copied - 1;
	return true;
}

static bool copy_stack(struct op_segment_copy *copy, uint32_t *stack)
{
	const struct op_segment *source = copy->source;
	uint32_t node = *stack;
	for (; !op_is_root(node) && !copy->nodes.items[node];
	     node = op_node_at(&source->nodes, node).parent)
		if (!op_u32s_push(&copy->path, node))
			return false;
	*stack = op_is_root(node) ? node : copy->nodes.items[node] - 1;
	while (copy->path.count) {
		node = copy->path.items[--copy->path.count];
		struct op_frame frame =
			source->frames.items[op_node_at(&source->nodes, node).frame];
		if (!copy_image(copy, &frame.image) ||
		    !op_stack_table_child(op_segment_stacks(copy->writer), *stack, frame, stack))
			return false;
		copy->nodes.items[node] = *stack + 1;
	}
	return true;
}

struct op_error *op_segment_copy_add(struct op_segment_copy *copy, struct op_entry entry)
{
	const struct op_segment *source = copy->source;
	OP_TRY_ALLOC(op_u32s_extend(&copy->images, source->images.count) &&
		     op_u32s_extend(&copy->tasks, source->tasks.count) &&
		     op_u32s_extend(&copy->nodes, OP_CUT_ROOTS + source->nodes.count) &&
		     copy_task(copy, &entry.key.task) && copy_stack(copy, &entry.key.stack) &&
		     op_segment_add_entry(copy->writer, entry));
	return NULL;
}
