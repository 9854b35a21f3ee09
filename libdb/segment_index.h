// The segments of some sessions, known by their first and last chunks, in the order in which they
// were recorded. That order holds whatever the wall clock did.
#pragma once

#include "libdb/segment_reader.h"
#include "libop/time_range.h"

struct op_indexed_segment {
	char *path;
	const char *name; // The end of the path.
	uint32_t session;
	int fd;		// Keeps it readable through a roll-up; or -1.
	bool is_usable; // If not, op_segment_open() says why, and the rest is unknown.
	bool is_replaced;
	bool is_superseded; // That, or an earlier one has its id.
	bool is_trimmed; // --keep has dropped others of its first moments, so its span leaves those
			 // out.
	bool may_roll_up; // It is of a running system. A boot's report needs the fine steps.
	bool is_live, is_complete;
	struct op_buffer
		header; // Encoded: there may be many thousands. It may be empty outside the range.
	struct op_segment_id id;
	struct op_span span;
	struct op_grid grid;
	uint64_t size; // On the disk.
	uint64_t kind; // The same for all that were recorded alike, in one boot.
	uint64_t boot, slept;
	uint64_t number, boot_number; // From its name; and the least of its boot.
	uint64_t correction; // Added to its wall times, gives them by the last clock of its boot.
	uint32_t lap;	     // How often the wall clock has gone back before it.
};
OP_DEFINE_VECTOR(op_indexed_segments, struct op_indexed_segment)

/** A zeroed one is empty, and holds no files open. */
struct op_segment_index {
	struct op_indexed_segments segments;
	struct op_id_map replaced;
	struct op_time_range range; // Segments outside it need not be opened.
	size_t most_held, held;
	bool was_trimmed;	// --keep has dropped the start of a session,
	uint64_t trimmed_until; // up to this monotonic time
	char trimmed_boot_id[sizeof((struct op_host){ 0 }.boot_id)]; // of this boot.
};

void op_segment_index_release(struct op_segment_index *index);
/**
 * Add the segments in the directory `path` under `dir`, as they were at one moment, though the
 * daemon be rolling them up. `names` gets all that the directory then held. One that is being
 * reset holds nothing.
 */
struct op_error *op_segment_index_add(struct op_segment_index *index, int dir, const char *path,
				      uint32_t session, struct op_strings *names);
/** After the last addition: put them in order. */
struct op_error *op_segment_index_settle(struct op_segment_index *index);

static inline bool op_segment_counts(const struct op_indexed_segment *segment)
{
	return segment->is_usable && !segment->is_superseded;
}

static inline uint64_t op_segment_key(const struct op_segment_id *id)
{
	return op_hash_bytes(id->bytes, sizeof(id->bytes));
}

struct op_segment_id_text {
	char hex[2 * sizeof(struct op_segment_id) + 1];
};
/** A segment's file has the first eight digits in its name. */
struct op_segment_id_text op_segment_id_text(const struct op_segment_id *id);

/** What tells one boot from another. */
uint64_t op_boot_key(const char *boot_id);
/** The range, on the wall clock as it read while the segment was recorded. */
struct op_period op_range_on_clock_of(const struct op_indexed_segment *segment,
				      const struct op_time_range *range);
/** The same, less what --keep has dropped. */
struct op_period op_wanted_of(const struct op_indexed_segment *segment,
			      const struct op_time_range *range);
/** Whether it can have entries in the range. */
bool op_is_wanted(const struct op_indexed_segment *segment, const struct op_time_range *range);
/** A new descriptor, at the start of the file; or -1, with errno. */
int op_indexed_segment_open(const struct op_indexed_segment *segment, int dir);
/** The caller releases ret->replaces. */
struct op_error *op_indexed_segment_header(const struct op_indexed_segment *segment,
					   struct op_segment_header *ret);
