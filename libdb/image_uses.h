// Which files of the image store each segment needs. A name is known by op_store_key().
#pragma once

#include "libutil/map.h"
#include "libutil/text.h"

struct op_segment_uses {
	struct op_u64s keys;
	bool is_uncertain; // It could not be read, and may use anything.
	bool is_recent;
};
OP_DEFINE_MAP(op_segment_uses_map, uint64_t, struct op_segment_uses, op_hash_u64, op_equal_u64)

/** A zeroed one is empty. It remembers, so that each version of a segment is read once. */
struct op_image_uses {
	struct op_segment_uses_map by_file;
};

void op_image_uses_release(struct op_image_uses *uses);
/** *ret lasts until the next call. */
struct op_error *op_uses_of_segment(struct op_image_uses *uses, int session, const char *name,
				    const struct op_segment_uses **ret);
/** Add to `keys` those of every session in `samples`, but the one named `except`, if any. */
struct op_error *op_uses_of_sessions(struct op_image_uses *uses, int samples, const char *except,
				     struct op_id_map *keys, bool *is_uncertain);
/** Forget the segments that were not asked about since the last call. */
void op_image_uses_forget(struct op_image_uses *uses);

/** A separate debug file has its image's. False for a file that no recorder has put there. */
bool op_store_key(const char *name, uint64_t *ret);
