#include "libdb/jit_log.h"

void op_jit_record_encode(struct op_buffer *out, const struct op_jit_record *record)
{
	OP_SCOPED(op_buffer) block = { 0 };
	op_buffer_varint(&block, record->kind);
	op_buffer_varint(&block, record->time.earliest);
	op_buffer_delta(&block, record->time.latest - record->time.earliest);
	op_buffer_varint(&block, record->start);
	op_buffer_delta(&block, record->key - record->start);
	op_buffer_varint(&block, record->size);
	op_buffer_varint(&block, record->elf_machine);
	op_buffer_string(&block, record->name);
	op_buffer_varint(&block, record->data.size);
	op_buffer_add(&block, record->data.data, record->data.size);
	op_buffer_block(out, &block);
}

struct op_jit_record op_jit_record_decode(struct op_cursor *in)
{
	struct op_cursor block = op_cursor_block(in);
	struct op_jit_record record = { .kind = op_cursor_varint(&block) };
	record.time.earliest = op_cursor_varint(&block);
	record.time.latest = record.time.earliest + op_cursor_delta(&block);
	record.start = op_cursor_varint(&block);
	record.key = record.start + op_cursor_delta(&block);
	record.size = op_cursor_varint(&block);
	record.elf_machine = op_cursor_varint(&block);
	record.name = op_cursor_string(&block);
	record.data = op_cursor_block(&block);
	in->overrun |= block.overrun;
	return record;
}

void op_jit_line_encode(struct op_buffer *out, struct op_jit_line line, struct op_jit_line *last)
{
	op_buffer_delta(out, line.address - last->address);
	op_buffer_varint(out, line.number);
	op_buffer_string(out, last->file && strcmp(line.file, last->file) == 0 ? "" : line.file);
	*last = line;
}

bool op_jit_line_decode(struct op_cursor *in, struct op_jit_line *last)
{
	last->address += op_cursor_delta(in);
	last->number = op_cursor_varint(in);
	const char *file = op_cursor_string(in);
	last->file = *file ? file : last->file;
	return !in->overrun;
}
