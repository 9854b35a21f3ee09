#include "libdb/segment_file.h"

#include <sys/stat.h>

#include "libdb/chunk.h"

#define TAIL_SIZE 256 // An end chunk is far smaller.

struct place {
	uint64_t at, size;
	struct op_chunk chunk;
};
OP_DEFINE_VECTOR(places, struct place)

static bool fetch(int fd, uint64_t at, uint64_t size, struct op_buffer *out)
{
	uint8_t *room = size <= OP_CHUNK_LIMIT ? op_buffer_reserve(out, size) : NULL;
	if (!room || pread(fd, room, size, (off_t)at) != (ssize_t)size)
		return false;
	op_buffer_commit(out, size);
	return true;
}

static bool find_place(int fd, uint64_t at, struct place *ret)
{
	uint8_t header[OP_CHUNK_HEADER_SIZE];
	struct op_cursor in = { .data = header, .size = sizeof(header) };
	if (pread(fd, header, sizeof(header), (off_t)at) != sizeof(header) ||
	    !op_chunk_read_header(&in, &ret->chunk, &(uint32_t){ 0 }))
		return false;
	ret->at = at;
	ret->size = sizeof(header) + (uint64_t)ret->chunk.stored.size;
	return true;
}

static bool fetch_end(int fd, struct op_buffer *out)
{
	struct stat status;
	OP_SCOPED(op_buffer) tail = { 0 };
	if (fstat(fd, &status))
		return false;
	uint64_t size = OP_MIN(status.st_size, TAIL_SIZE);
	if (!fetch(fd, status.st_size - size, size, &tail))
		return false;
	for (size_t start = 0; start < size; start++) {
		struct op_cursor in = op_cursor_from(op_buffer_cursor(&tail), start);
		struct op_chunk chunk;
		if (op_chunk_may_start(&in) && op_chunk_read(&in, &chunk) == OP_CHUNK_SOUND &&
		    chunk.type == OP_CHUNK_END && !op_cursor_left(&in)) {
			op_buffer_add(out, in.data, in.size);
			return !out->failed;
		}
	}
	return false;
}

bool op_fetch_outline(int fd, struct op_buffer *out)
{
	struct place first;
	return find_place(fd, OP_SIGNATURE_SIZE, &first) && first.chunk.type == OP_CHUNK_HEADER &&
	       fetch(fd, 0, first.at + first.size, out) && fetch_end(fd, out);
}

static bool list_places(int fd, struct places *places)
{
	struct place place = { .at = OP_SIGNATURE_SIZE };
	while (place.chunk.type != OP_CHUNK_END)
		if (!find_place(fd, place.at + place.size, &place) || !places_push(places, place))
			return false;
	return true;
}

static bool is_wanted_entries(const struct op_chunk *chunk, const struct op_period *time)
{
	return time && chunk->type == OP_CHUNK_ENTRIES && chunk->span.start <= time->end &&
	       chunk->span.end >= time->start;
}

static bool fetch_chosen(int fd, const struct op_period *time, struct op_buffer *out)
{
	OP_SCOPED(places) places = { 0 };
	if (!list_places(fd, &places) || !fetch(fd, 0, OP_SIGNATURE_SIZE, out))
		return false;
	uint64_t last = 0; // Entries need no later definition.
	OP_VECTOR_FOR_EACH(place, &places)
		last = is_wanted_entries(&place->chunk, time) ? place->at : last;
	OP_VECTOR_FOR_EACH(place, &places) {
		uint32_t type = place->chunk.type;
		bool is_needed = type == OP_CHUNK_ENTRIES ? is_wanted_entries(&place->chunk, time) :
				 type == OP_CHUNK_STACKS  ? place->at < last :
				 type == OP_CHUNK_NAMES	  ? place->at < last || !time :
							    true;
		if (is_needed && !fetch(fd, place->at, place->size, out))
			return false;
	}
	return true;
}

bool op_fetch_names(int fd, struct op_buffer *out)
{
	return fetch_chosen(fd, NULL, out);
}

bool op_fetch_period(int fd, struct op_period time, struct op_buffer *out)
{
	return fetch_chosen(fd, &time, out);
}
