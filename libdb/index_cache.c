#include "libdb/index_cache.h"

#include "libdb/layout.h"
#include "libutil/file.h"

#define SIZE_LIMIT (64 * OP_MIB)

void op_index_cache_release(struct op_index_cache *cache)
{
	op_buffer_release(&cache->records);
	op_name_map_release(&cache->places);
}

void op_index_cache_read(struct op_index_cache *cache, int session)
{
	OP_SCOPED(op_buffer) file = { 0 };
	op_error_free(op_read_file(session, OP_INDEX_CACHE, SIZE_LIMIT, &file));
	struct op_cursor in = op_buffer_cursor(&file);
	struct op_chunk chunk;
	if (op_signature_read(&in) != OP_FORMAT_VERSION ||
	    op_chunk_read(&in, &chunk) != OP_CHUNK_SOUND || chunk.type != OP_CHUNK_INDEX ||
	    !op_chunk_payload(&chunk, &cache->records))
		return;
	for (in = op_buffer_cursor(&cache->records); op_cursor_left(&in);) {
		const char *name = op_cursor_string(&in);
		size_t place = in.pos;
		op_cursor_block(&in);
		if (in.overrun || !op_name_map_put(&cache->places, name, place))
			return;
	}
}

bool op_index_cache_find(const struct op_index_cache *cache, struct op_indexed_segment *segment)
{
	const uint32_t *place = op_name_map_find(&cache->places, segment->name);
	if (!place)
		return false;
	struct op_cursor rest = op_cursor_from(op_buffer_cursor(&cache->records), *place),
			 in = op_cursor_block(&rest);
	op_cursor_copy(&in, segment->id.bytes, sizeof(segment->id.bytes));
	segment->boot = op_boot_key(op_cursor_string(&in));
	segment->span.start = op_cursor_varint(&in);
	segment->span.end = op_cursor_varint(&in);
	segment->grid.offset = op_cursor_varint(&in);
	segment->span.wall_at_end = segment->span.end + segment->grid.offset;
	segment->grid.step_length = op_cursor_varint(&in);
	segment->grid.grain = op_cursor_varint(&in);
	segment->slept = op_cursor_varint(&in);
	return !in.overrun && segment->grid.grain;
}

struct op_error *op_index_cache_encode(const struct op_segment_index *index, struct op_buffer *ret)
{
	OP_SCOPED(op_buffer) records = { 0 };
	OP_SCOPED(op_buffer) block = { 0 };
	OP_VECTOR_FOR_EACH(segment, &index->segments) {
		struct op_segment_header header;
		if (!op_segment_counts(segment) || !segment->grid.grain || !segment->is_complete ||
		    segment->is_trimmed)
			continue;
		OP_TRY(op_indexed_segment_header(segment, &header));
		op_segment_ids_release(&header.replaces);
		op_buffer_add(&block, segment->id.bytes, sizeof(segment->id.bytes));
		op_buffer_string(&block, header.recording.host.boot_id);
		op_buffer_varint(&block, segment->span.start);
		op_buffer_varint(&block, segment->span.end);
		op_buffer_varint(&block, segment->grid.offset);
		op_buffer_varint(&block, segment->grid.step_length);
		op_buffer_varint(&block, segment->grid.grain);
		op_buffer_varint(&block, segment->slept);
		op_buffer_string(&records, segment->name);
		op_buffer_block(&records, &block);
	}
	if (records.size) {
		op_signature_write(ret);
		op_chunk_write(ret, &(struct op_chunk){ .type = OP_CHUNK_INDEX }, &records);
	}
	OP_TRY_ALLOC(!records.failed && !ret->failed);
	return NULL;
}
