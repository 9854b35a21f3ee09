#include "libdb/chunk.h"

#include <zlib.h>

#define MAGIC "OPROFSEG"
#define MARKER "\x89OPC"
#define MAY_SKIP (UINT32_C(1) << 31)

static void add_crc_since(struct op_buffer *out, size_t start)
{
	if (!out->failed)
		op_buffer_le32(out, crc32(0, out->data + start, out->size - start));
}

static bool crc_since_holds(struct op_cursor *in, size_t start)
{
	size_t size = in->pos - start;
	uint32_t stored = op_cursor_le32(in);
	return !in->overrun && stored == crc32(0, in->data + start, size);
}

void op_signature_write(struct op_buffer *out)
{
	op_buffer_add(out, MAGIC, strlen(MAGIC));
	op_buffer_le32(out, OP_FORMAT_VERSION);
}

uint32_t op_signature_read(struct op_cursor *in)
{
	const uint8_t *magic = op_cursor_take(in, strlen(MAGIC));
	uint32_t version = op_cursor_le32(in);
	return !in->overrun && magic && memcmp(magic, MAGIC, strlen(MAGIC)) == 0 ? version : 0;
}

void op_chunk_write(struct op_buffer *out, const struct op_chunk *chunk,
		    const struct op_buffer *payload)
{
	uLongf packed_size = compressBound(payload->size);
	OP_AUTO_FREE uint8_t *packed = malloc(packed_size);
	out->failed |=
		payload->failed || payload->size > OP_CHUNK_LIMIT || !packed ||
		compress2(packed, &packed_size, payload->data, payload->size, Z_BEST_SPEED) != Z_OK;
	if (out->failed)
		return;
	size_t start = out->size;
	op_buffer_add(out, MARKER, strlen(MARKER));
	op_buffer_le32(out, chunk->type | (chunk->may_skip ? MAY_SKIP : 0));
	op_buffer_le32(out, packed_size);
	op_buffer_le32(out, payload->size);
	op_buffer_le64(out, chunk->span.start);
	op_buffer_le64(out, chunk->span.end);
	op_buffer_le64(out, chunk->span.wall_at_end);
	op_buffer_le32(out, crc32(0, packed, packed_size));
	add_crc_since(out, start);
	op_buffer_add(out, packed, packed_size);
}

static enum op_chunk_status skip_damage(struct op_cursor *in, size_t start)
{
	const uint8_t *next =
		memmem(in->data + start + 1, in->size - start - 1, MARKER, strlen(MARKER));
	in->pos = next ? (size_t)(next - in->data) : in->size;
	return OP_CHUNK_DAMAGED;
}

static enum op_chunk_status skip_rest(struct op_cursor *in)
{
	in->pos = in->size;
	return OP_CHUNK_CUT;
}

bool op_chunk_may_start(const struct op_cursor *in)
{
	return op_cursor_left(in) >= OP_CHUNK_HEADER_SIZE &&
	       memcmp(in->data + in->pos, MARKER, strlen(MARKER)) == 0;
}

bool op_chunk_read_header(struct op_cursor *in, struct op_chunk *ret, uint32_t *payload_crc)
{
	size_t start = in->pos;
	op_cursor_take(in, strlen(MARKER));
	uint32_t type = op_cursor_le32(in);
	*ret = (struct op_chunk){ .type = type & ~MAY_SKIP, .may_skip = type & MAY_SKIP };
	ret->stored.size = op_cursor_le32(in);
	ret->raw_size = op_cursor_le32(in);
	ret->span.start = op_cursor_le64(in);
	ret->span.end = op_cursor_le64(in);
	ret->span.wall_at_end = op_cursor_le64(in);
	*payload_crc = op_cursor_le32(in);
	return crc_since_holds(in, start);
}

enum op_chunk_status op_chunk_read(struct op_cursor *in, struct op_chunk *ret)
{
	size_t start = in->pos;
	uint32_t payload_crc;
	if (op_cursor_left(in) < OP_CHUNK_HEADER_SIZE)
		return skip_rest(in);
	if (!op_chunk_read_header(in, ret, &payload_crc))
		return skip_damage(in, start);
	size_t stored_size = ret->stored.size;
	if (op_cursor_left(in) < stored_size)
		return skip_rest(in);
	ret->stored =
		(struct op_cursor){ .data = op_cursor_take(in, stored_size), .size = stored_size };
	if (payload_crc != crc32(0, ret->stored.data, stored_size) ||
	    ret->raw_size > OP_CHUNK_LIMIT || ret->raw_size / OP_BEST_RATIO > stored_size)
		return skip_damage(in, start);
	return OP_CHUNK_SOUND;
}

bool op_chunk_payload(const struct op_chunk *chunk, struct op_buffer *payload)
{
	payload->size = 0;
	uLongf size = chunk->raw_size;
	uint8_t *room = op_buffer_reserve(payload, size);
	if (!room || uncompress(room, &size, chunk->stored.data, chunk->stored.size) != Z_OK ||
	    size != chunk->raw_size)
		return false;
	op_buffer_commit(payload, size);
	return true;
}
