#include "libdb/boot.h"

static void encode_log(struct op_buffer *out, const struct op_boot_log *log)
{
	size_t kept = OP_MIN(log->initcall_count, OP_KEPT_INITCALLS);
	op_buffer_varint(out, log->lacks_start);
	op_buffer_varint(out, log->initramfs_time);
	op_buffer_varint(out, log->initcall_count);
	op_buffer_varint(out, log->initcall_time);
	op_buffer_varint(out, kept);
	for (size_t i = 0; i < kept; i++) {
		op_buffer_string(out, log->slowest[i].name);
		op_buffer_varint(out, log->slowest[i].duration);
	}
}

static void decode_log(struct op_cursor *in, struct op_boot_log *log)
{
	log->lacks_start = op_cursor_varint(in);
	log->initramfs_time = op_cursor_varint(in);
	log->initcall_count = op_cursor_varint(in);
	log->initcall_time = op_cursor_varint(in);
	for (uint64_t i = 0, count = op_cursor_varint(in); i < count && !in->overrun; i++) {
		struct op_initcall call = { 0 };
		snprintf(call.name, sizeof(call.name), "%s", op_cursor_string(in));
		call.duration = op_cursor_varint(in);
		if (i < OP_KEPT_INITCALLS)
			log->slowest[i] = call;
	}
}

void op_encode_boot(struct op_buffer *out, const struct op_boot *boot)
{
	OP_SCOPED(op_buffer) block = { 0 };
	if (boot->end) {
		op_buffer_varint(&block, boot->start);
		op_buffer_varint(&block, boot->end);
		op_buffer_varint(&block, boot->wall_offset);
		op_buffer_varint(&block, boot->was_full);
		op_buffer_varint(&block, boot->init_time);
		op_buffer_string(&block, boot->init_path);
		for (size_t phase = 0; phase < OP_BOOT_PHASES; phase++)
			for (size_t use = 0; use < OP_BOOT_USES; use++)
				op_buffer_varint(&block, boot->times[phase][use]);
		encode_log(&block, &boot->log);
	}
	op_buffer_block(out, &block);
}

void op_decode_boot(struct op_cursor *in, struct op_boot *boot)
{
	*boot = (struct op_boot){ 0 };
	struct op_cursor block = op_cursor_left(in) ? op_cursor_block(in) : (struct op_cursor){ 0 };
	if (!block.size)
		return;
	boot->start = op_cursor_varint(&block);
	boot->end = op_cursor_varint(&block);
	boot->wall_offset = op_cursor_varint(&block);
	boot->was_full = op_cursor_varint(&block);
	boot->init_time = op_cursor_varint(&block);
	snprintf(boot->init_path, sizeof(boot->init_path), "%s", op_cursor_string(&block));
	for (size_t phase = 0; phase < OP_BOOT_PHASES; phase++)
		for (size_t use = 0; use < OP_BOOT_USES; use++)
			boot->times[phase][use] = op_cursor_varint(&block);
	decode_log(&block, &boot->log);
	in->overrun |= block.overrun;
}
