// Bounds-checked reading of binary input. An overrun is sticky: read a record, then check once.
#pragma once

#include <endian.h>
#include <string.h>

#include "libutil/compiler.h"

struct op_cursor {
	const uint8_t *data;
	size_t size, pos;
	bool overrun;
};

static inline size_t op_cursor_left(const struct op_cursor *in)
{
	return in->size - in->pos;
}

/** Step over `size` bytes and give their address, or NULL after an overrun. */
static inline const uint8_t *op_cursor_take(struct op_cursor *in, uint64_t size)
{
	in->overrun |= op_cursor_left(in) < size;
	if (in->overrun || !in->data)
		return NULL;
	in->pos += size;
	return in->data + in->pos - size;
}

/** A cursor over what is left of `in` after `offset` more bytes. It is empty after an overrun. */
static inline struct op_cursor op_cursor_from(struct op_cursor in, uint64_t offset)
{
	op_cursor_take(&in, offset);
	size_t size = op_cursor_left(&in);
	const uint8_t *data = op_cursor_take(&in, size);
	return (struct op_cursor){ .data = data, .size = data ? size : 0 };
}

/** Copy `size` bytes out, or zeros after an overrun. */
static inline void op_cursor_copy(struct op_cursor *in, void *out, size_t size)
{
	const uint8_t *bytes = op_cursor_take(in, size);
	if (bytes)
		memcpy(out, bytes, size);
	else
		memset(out, 0, size);
}

// In this machine's byte order, as the kernel writes.
#define OP_DEFINE_CURSOR_READER(bits)                                        \
	static inline uint##bits##_t op_cursor_u##bits(struct op_cursor *in) \
	{                                                                    \
		uint##bits##_t value;                                        \
		op_cursor_copy(in, &value, sizeof(value));                   \
		return value;                                                \
	}
OP_DEFINE_CURSOR_READER(8)
OP_DEFINE_CURSOR_READER(16)
OP_DEFINE_CURSOR_READER(32)
OP_DEFINE_CURSOR_READER(64)

static inline uint32_t op_cursor_le32(struct op_cursor *in)
{
	return le32toh(op_cursor_u32(in));
}

static inline uint64_t op_cursor_le64(struct op_cursor *in)
{
	return le64toh(op_cursor_u64(in));
}

/** An unsigned LEB128 number. */
static inline uint64_t op_cursor_varint(struct op_cursor *in)
{
	uint64_t value = 0;
	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = op_cursor_u8(in);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->overrun = true;
	return 0;
}

/** A zigzag varint, as a difference to add modulo 2^64. */
static inline uint64_t op_cursor_delta(struct op_cursor *in)
{
	uint64_t coded = op_cursor_varint(in);
	return coded >> 1 ^ -(coded & 1);
}

/** A cursor over the next block: a varint length, then that many bytes. */
static inline struct op_cursor op_cursor_block(struct op_cursor *in)
{
	uint64_t size = op_cursor_varint(in);
	const uint8_t *bytes = op_cursor_take(in, size);
	return (struct op_cursor){ .data = bytes,
				   .size = bytes ? size : 0,
				   .overrun = in->overrun };
}

/** The next NUL-terminated string, in place. Empty after an overrun. */
static inline const char *op_cursor_string(struct op_cursor *in)
{
	size_t left = op_cursor_left(in);
	size_t length = left ? strnlen((const char *)in->data + in->pos, left) : 0;
	const uint8_t *text = op_cursor_take(in, length + 1);
	return text ? (const char *)text : "";
}
