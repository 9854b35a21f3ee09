// A session's list of its rolled-up segments, which spares a query from opening them all. Those
// never change, so it can be incomplete or name files that are gone, but is never wrong.
#pragma once

#include "libdb/segment_index.h"

/** A zeroed one is empty. */
struct op_index_cache {
	struct op_buffer records;
	struct op_name_map places; // By a segment's name: where the rest of its record is.
};

void op_index_cache_release(struct op_index_cache *cache);
/** One that is missing or damaged stays empty. */
void op_index_cache_read(struct op_index_cache *cache, int session);
/** Fill in the id and the times of the segment with that name, if it is there. */
bool op_index_cache_find(const struct op_index_cache *cache, struct op_indexed_segment *segment);
/** The contents of the file. It is empty if no segment belongs in it. */
struct op_error *op_index_cache_encode(const struct op_segment_index *index, struct op_buffer *ret);
