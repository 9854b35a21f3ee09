#include "pp/archive/segment_copy.h"

static struct op_segment_id salted(struct op_segment_id id, const struct op_segment_id *salt)
{
	for (size_t i = 0; i < sizeof(id.bytes); i++)
		id.bytes[i] ^= salt->bytes[i];
	return id;
}

struct op_error *op_segment_copy_init(struct op_segment_copy *copy,
				      const struct op_segment *segment,
				      const struct op_segment_id *salt)
{
	*copy = (struct op_segment_copy){ .segment = segment };
	OP_SCOPED(op_segment_ids) replaces = { 0 };
	OP_VECTOR_FOR_EACH(id, &segment->header.replaces)
		OP_TRY_ALLOC(op_segment_ids_push(&replaces, salted(*id, salt)));
	struct op_segment_header header = segment->header;
	header.id = salted(header.id, salt);
	header.replaces = replaces;
	return op_segment_writer_new(&header, &copy->writer);
}

void op_segment_copy_release(struct op_segment_copy *copy)
{
	op_segment_writer_free(copy->writer);
	op_u32s_release(&copy->images);
	op_u32s_release(&copy->tasks);
	op_u32s_release(&copy->nodes);
	op_u32s_release(&copy->path);
}

static uint32_t copy_image(struct op_segment_copy *copy, uint32_t image)
{
	uint32_t *known = &copy->images.items[image];
	if (!*known)
		*known =
			op_segment_add_image(copy->writer, &copy->segment->images.items[image]) + 1;
	return *known - 1;
}

static uint32_t copy_task(struct op_segment_copy *copy, uint32_t index)
{
	uint32_t *known = &copy->tasks.items[index];
	if (!*known) {
		struct op_task_info task = copy->segment->tasks.items[index];
		task.executable = copy_image(copy, task.executable);
		*known = op_segment_add_task(copy->writer, &task) + 1;
	}
	return *known - 1;
}

static struct op_error *copy_stack(struct op_segment_copy *copy, uint32_t node, uint32_t *ret)
{
	const struct op_segment *segment = copy->segment;
	for (; !op_is_root(node) && !copy->nodes.items[node];
	     node = op_node_at(&segment->nodes, node).parent)
		OP_TRY_ALLOC(op_u32s_push(&copy->path, node));
	*ret = op_is_root(node) ? node : copy->nodes.items[node] - 1;
	while (copy->path.count) {
		node = copy->path.items[--copy->path.count];
		struct op_frame frame =
			segment->frames.items[op_node_at(&segment->nodes, node).frame];
		frame.image = copy_image(copy, frame.image);
		OP_TRY_ALLOC(
			op_stack_table_child(op_segment_stacks(copy->writer), *ret, frame, ret));
		copy->nodes.items[node] = *ret + 1;
	}
	return NULL;
}

struct op_error *op_segment_copy_add(struct op_segment_copy *copy, struct op_entry entry)
{
	const struct op_segment *segment = copy->segment;
	OP_TRY_ALLOC(op_u32s_extend(&copy->images, segment->images.count) &&
		     op_u32s_extend(&copy->tasks, segment->tasks.count) &&
		     op_u32s_extend(&copy->nodes, OP_CUT_ROOTS + segment->nodes.count));
	entry.key.task = copy_task(copy, entry.key.task);
	OP_TRY(copy_stack(copy, entry.key.stack, &entry.key.stack));
	OP_TRY_ALLOC(op_segment_add_entry(copy->writer, entry));
	return NULL;
}

struct op_error *op_segment_copy_write(struct op_segment_copy *copy, uint64_t left_out,
				       struct op_cpu_use cpu_use, int fd)
{
	const struct op_segment *segment = copy->segment;
	struct op_span span = op_span_within(segment->span, segment->window);
	struct op_slice rest = { { span.end, span.end },
				 { .tallies[OP_SKIPPED_FILTERED] = left_out } };
	OP_VECTOR_FOR_EACH(slice, &segment->slices)
		OP_TRY_ALLOC(op_segment_add_slice(copy->writer, slice));
	OP_TRY_ALLOC(op_segment_add_slice(copy->writer, &rest));
	// The copy of one that lacks samples has no end, so that reports still warn of it.
	bool is_whole = (segment->is_complete || segment->is_live) && !segment->damaged_bytes;
	return op_segment_flush(copy->writer, fd, span, is_whole ? &cpu_use : NULL);
}
