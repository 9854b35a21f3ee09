#include "libutil/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define USUAL_LINE 128

void op_buffer_release(struct op_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct op_buffer){ 0 };
}

uint8_t *op_buffer_reserve(struct op_buffer *buffer, size_t size)
{
	buffer->failed |= size > SIZE_MAX / 4 - buffer->size;
	if (buffer->failed)
		return NULL;
	size_t needed = buffer->size + size + 1;
	if (needed > buffer->capacity) {
		size_t capacity = OP_MAX(needed, buffer->capacity * 2 + 64);
		uint8_t *data = realloc(buffer->data, capacity);
		buffer->failed = !data;
		if (!data)
			return NULL;
		buffer->data = data;
		buffer->capacity = capacity;
	}
	return buffer->data + buffer->size;
}

void op_buffer_commit(struct op_buffer *buffer, size_t size)
{
	buffer->size += size;
	buffer->data[buffer->size] = 0;
}

void op_buffer_add(struct op_buffer *buffer, const void *data, size_t size)
{
	uint8_t *room = size ? op_buffer_reserve(buffer, size) : NULL;
	if (!room)
		return;
	memcpy(room, data, size);
	op_buffer_commit(buffer, size);
}

void op_buffer_le32(struct op_buffer *buffer, uint32_t value)
{
	uint32_t coded = htole32(value);
	op_buffer_add(buffer, &coded, sizeof(coded));
}

void op_buffer_le64(struct op_buffer *buffer, uint64_t value)
{
	uint64_t coded = htole64(value);
	op_buffer_add(buffer, &coded, sizeof(coded));
}

void op_buffer_varint(struct op_buffer *buffer, uint64_t value)
{
	uint8_t *room = op_buffer_reserve(buffer, 10);
	if (!room)
		return;
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		room[size++] = value | 0x80;
	room[size++] = value;
	op_buffer_commit(buffer, size);
}

void op_buffer_delta(struct op_buffer *buffer, uint64_t difference)
{
	op_buffer_varint(buffer, difference << 1 ^ -(difference >> 63));
}

void op_buffer_string(struct op_buffer *buffer, const char *text)
{
	text = text ? text : "";
	op_buffer_add(buffer, text, strlen(text) + 1);
}

void op_buffer_block(struct op_buffer *buffer, struct op_buffer *block)
{
	buffer->failed |= block->failed;
	op_buffer_varint(buffer, block->size);
	op_buffer_add(buffer, block->data, block->size);
	block->size = 0;
}

void op_buffer_printf(struct op_buffer *buffer, const char *format, ...)
{
	// The second round, if there is one, knows how much room it needs.
	for (size_t room = USUAL_LINE; op_buffer_reserve(buffer, room);) {
		va_list arguments;
		va_start(arguments, format);
		int length =
			vsnprintf((char *)buffer->data + buffer->size, room + 1, format, arguments);
		va_end(arguments);
		bool fits = length >= 0 && (size_t)length <= room;
		buffer->failed |= length < 0;
		op_buffer_commit(buffer, fits ? length : 0);
		if (fits)
			return;
		room = length;
	}
}
