// Growable bytes: the writing side of a cursor. A failed allocation is sticky, so check once.
#pragma once

#include "libutil/cursor.h"

struct op_buffer {
	uint8_t *data; // Once anything was added, a NUL follows the contents.
	size_t size, capacity;
	bool failed;
};

void op_buffer_release(struct op_buffer *buffer);
/** Room for `size` more bytes, which op_buffer_commit() then adds. NULL on failure. */
uint8_t *op_buffer_reserve(struct op_buffer *buffer, size_t size);
void op_buffer_commit(struct op_buffer *buffer, size_t size);

void op_buffer_add(struct op_buffer *buffer, const void *data, size_t size);
void op_buffer_le32(struct op_buffer *buffer, uint32_t value);
void op_buffer_le64(struct op_buffer *buffer, uint64_t value);
void op_buffer_varint(struct op_buffer *buffer, uint64_t value);
void op_buffer_delta(struct op_buffer *buffer, uint64_t difference);
/** Add `text` with its NUL. NULL counts as empty. */
void op_buffer_string(struct op_buffer *buffer, const char *text);
/** Add `block` behind its length, and empty it. */
void op_buffer_block(struct op_buffer *buffer, struct op_buffer *block);
void op_buffer_printf(struct op_buffer *buffer, const char *format, ...) OP_PRINTF(2, 3);

static inline const char *op_buffer_text(const struct op_buffer *buffer)
{
	return buffer->size ? (const char *)buffer->data : "";
}

static inline struct op_cursor op_buffer_cursor(const struct op_buffer *buffer)
{
	return (struct op_cursor){ .data = buffer->data, .size = buffer->size };
}
