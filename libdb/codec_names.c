// The segment header, images and tasks. Each is a block, so later fields can follow at its end.
#include "libdb/codec.h"

enum {
	COUNTS_KERNEL = 1,
	COUNTS_USER = 2,
	COUNT_IS_DEFAULT = 4,
};

#define DECODE_TEXT(in, array) snprintf(array, sizeof(array), "%s", op_cursor_string(in))

static void encode_event(struct op_buffer *out, const struct op_event *event)
{
	OP_SCOPED(op_buffer) block = { 0 };
	op_buffer_string(&block, event->name);
	op_buffer_string(&block, event->description);
	op_buffer_string(&block, event->stands_in_for);
	op_buffer_varint(&block, event->kind);
	op_buffer_varint(&block, event->count);
	op_buffer_varint(&block, event->unit_mask);
	op_buffer_varint(&block, event->kernel * COUNTS_KERNEL | event->user * COUNTS_USER |
					 event->count_is_default * COUNT_IS_DEFAULT);
	op_buffer_string(&block, event->mask_name);
	op_buffer_string(&block, event->mask_description);
	op_buffer_block(out, &block);
}

static void decode_event(struct op_cursor *in, struct op_event *event)
{
	struct op_cursor block = op_cursor_block(in);
	DECODE_TEXT(&block, event->name);
	DECODE_TEXT(&block, event->description);
	DECODE_TEXT(&block, event->stands_in_for);
	event->kind = op_cursor_varint(&block);
	event->count = op_cursor_varint(&block);
	event->unit_mask = op_cursor_varint(&block);
	uint64_t flags = op_cursor_varint(&block);
	event->kernel = flags & COUNTS_KERNEL;
	event->user = flags & COUNTS_USER;
	event->count_is_default = flags & COUNT_IS_DEFAULT;
	if (op_cursor_left(&block)) {
		DECODE_TEXT(&block, event->mask_name);
		DECODE_TEXT(&block, event->mask_description);
	}
	in->overrun |= block.overrun;
}

static void encode_host(struct op_buffer *out, const struct op_host *host)
{
	OP_SCOPED(op_buffer) block = { 0 };
	op_buffer_string(&block, host->name);
	op_buffer_string(&block, host->boot_id);
	op_buffer_string(&block, host->kernel_release);
	op_buffer_string(&block, host->machine);
	op_buffer_string(&block, host->cpu_name);
	op_buffer_varint(&block, host->cpu_khz);
	op_buffer_varint(&block, host->cpu_count);
	op_buffer_block(out, &block);
}

static void decode_host(struct op_cursor *in, struct op_host *host)
{
	struct op_cursor block = op_cursor_block(in);
	DECODE_TEXT(&block, host->name);
	DECODE_TEXT(&block, host->boot_id);
	DECODE_TEXT(&block, host->kernel_release);
	DECODE_TEXT(&block, host->machine);
	DECODE_TEXT(&block, host->cpu_name);
	host->cpu_khz = op_cursor_varint(&block);
	host->cpu_count = op_cursor_varint(&block);
	in->overrun |= block.overrun;
}

void op_encode_header(struct op_buffer *out, const struct op_segment_header *header)
{
	const struct op_recording *recording = &header->recording;
	op_buffer_add(out, header->id.bytes, sizeof(header->id.bytes));
	op_buffer_varint(out, header->replaces.count);
	OP_VECTOR_FOR_EACH(id, &header->replaces)
		op_buffer_add(out, id->bytes, sizeof(id->bytes));
	op_buffer_varint(out, header->step_length);
	encode_host(out, &recording->host);
	op_buffer_varint(out, recording->events.count);
	for (size_t i = 0; i < recording->events.count; i++)
		encode_event(out, &recording->events.items[i]);
	op_buffer_string(out, recording->source);
	op_buffer_varint(out, recording->by_nmi);
	op_buffer_varint(out, recording->scope);
	op_buffer_varint(out, recording->separation);
	op_buffer_varint(out, recording->callers);
	op_buffer_varint(out, recording->stack_bytes);
	op_buffer_varint(out, header->grain);
	op_buffer_varint(out, header->slept);
	op_encode_boot(out, &recording->boot);
}

bool op_decode_header(struct op_cursor *in, struct op_segment_header *header)
{
	struct op_recording *recording = &header->recording;
	op_cursor_copy(in, header->id.bytes, sizeof(header->id.bytes));
	header->replaces.count = 0;
	for (uint64_t left = op_cursor_varint(in); left && !in->overrun; left--) {
		struct op_segment_id id;
		op_cursor_copy(in, id.bytes, sizeof(id.bytes));
		if (!op_segment_ids_push(&header->replaces, id))
			return false;
	}
	header->step_length = op_cursor_varint(in);
	decode_host(in, &recording->host);
	uint64_t events = op_cursor_varint(in);
	in->overrun |= events > OP_MAX_EVENTS || !header->step_length;
	recording->events.count = in->overrun ? 0 : events;
	for (size_t i = 0; i < recording->events.count; i++)
		decode_event(in, &recording->events.items[i]);
	DECODE_TEXT(in, recording->source);
	recording->by_nmi = op_cursor_varint(in);
	recording->scope = op_cursor_varint(in);
	recording->separation = op_cursor_varint(in);
	recording->callers = op_cursor_varint(in);
	recording->stack_bytes = op_cursor_varint(in);
	header->grain = op_cursor_left(in) ? op_cursor_varint(in) : 0;
	header->slept = op_cursor_left(in) ? op_cursor_varint(in) : 0;
	op_decode_boot(in, &recording->boot);
	return true;
}

void op_encode_image(struct op_buffer *out, const struct op_image_info *image)
{
	OP_SCOPED(op_buffer) block = { 0 };
	op_buffer_varint(&block, image->kind);
	op_buffer_varint(&block, image->fault);
	op_buffer_string(&block, image->path);
	op_buffer_string(&block, image->store_name);
	op_buffer_varint(&block, image->file.device);
	op_buffer_varint(&block, image->file.inode);
	op_buffer_varint(&block, image->file.size);
	op_buffer_varint(&block, image->file.ctime);
	op_buffer_varint(&block, image->file.mtime);
	op_buffer_varint(&block, image->build_id.size);
	op_buffer_add(&block, image->build_id.bytes, image->build_id.size);
	op_buffer_varint(&block, image->pid);
	op_buffer_varint(&block, image->start);
	op_buffer_varint(&block, image->size);
	op_buffer_varint(&block, image->load_time);
	op_buffer_block(out, &block);
}

struct op_image_info op_decode_image(struct op_cursor *in)
{
	struct op_cursor block = op_cursor_block(in);
	struct op_image_info image = { 0 };
	image.kind = op_cursor_varint(&block);
	image.fault = op_cursor_varint(&block);
	image.path = op_cursor_string(&block);
	image.store_name = op_cursor_string(&block);
	image.file.device = op_cursor_varint(&block);
	image.file.inode = op_cursor_varint(&block);
	image.file.size = op_cursor_varint(&block);
	image.file.ctime = op_cursor_varint(&block);
	image.file.mtime = op_cursor_varint(&block);
	struct op_cursor build_id = op_cursor_block(&block);
	image.build_id = op_build_id_from(build_id.data, build_id.size);
	image.pid = op_cursor_varint(&block);
	image.start = op_cursor_varint(&block);
	image.size = op_cursor_varint(&block);
	image.load_time = op_cursor_varint(&block);
	// A slash in the store name would lead out of the store.
	in->overrun |= block.overrun || strchr(image.store_name, '/');
	return image;
}

void op_encode_task(struct op_buffer *out, const struct op_task_info *task)
{
	OP_SCOPED(op_buffer) block = { 0 };
	op_buffer_varint(&block, task->serial);
	op_buffer_varint(&block, task->pid);
	op_buffer_varint(&block, task->tid);
	op_buffer_varint(&block, task->parent_pid);
	op_buffer_varint(&block, task->uid);
	op_buffer_varint(&block, task->start_time);
	op_buffer_varint(&block, task->executable);
	op_buffer_varint(&block, task->run);
	op_buffer_string(&block, task->name);
	op_buffer_string(&block, task->cgroup);
	op_buffer_block(out, &block);
}

struct op_task_info op_decode_task(struct op_cursor *in)
{
	struct op_cursor block = op_cursor_block(in);
	struct op_task_info task = { 0 };
	task.serial = op_cursor_varint(&block);
	task.pid = op_cursor_varint(&block);
	task.tid = op_cursor_varint(&block);
	task.parent_pid = op_cursor_varint(&block);
	task.uid = op_cursor_varint(&block);
	task.start_time = op_cursor_varint(&block);
	task.executable = op_cursor_varint(&block);
	task.run = op_cursor_varint(&block);
	task.name = op_cursor_string(&block);
	task.cgroup = op_cursor_string(&block);
	in->overrun |= block.overrun;
	return task;
}
