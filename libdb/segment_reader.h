// Reads one segment file, perhaps while it is written, and gives all of it that is sound.
#pragma once

#include "libdb/chunk.h"
#include "libdb/codec.h"
#include "libdb/time_grid.h"
#include "libutil/text.h"

// In a gap that damage left, an image's path and a task's name are NULL.
OP_DEFINE_VECTOR(op_image_infos, struct op_image_info)
OP_DEFINE_VECTOR(op_task_infos, struct op_task_info)
OP_DEFINE_VECTOR(op_chunks, struct op_chunk)

struct op_segment {
	struct op_segment_header header;
	struct op_span span;
	struct op_period window; // The wall times that are read.
	struct op_cpu_use cpu_use;
	bool is_live;	  // Its writer is at work.
	bool is_complete; // Its writer ended it.
	size_t damaged_bytes;
	uint64_t inflated_bytes; // Of its sound chunks.

	// Filled by op_segment_read_names().
	struct op_image_infos images;
	struct op_task_infos tasks;

	// Filled by op_segment_read_entries(), the first two before any entry is passed on.
	struct op_frames frames;
	struct op_nodes nodes;
	struct op_accounts accounts;
	struct op_slices slices; // The same by time. A chunk's come before its entries.

	struct op_buffer file; // As much as was needed.
	struct op_chunks chunks;
	struct op_strings strings;
};

/**
 * Read the header and the time range; errors call the file `name`. The error's code is
 * EPROTONOSUPPORT for a newer format, EAGAIN if its writer has only just made it, and EBADMSG if
 * nothing in it can be used.
 */
struct op_error *op_segment_open(int fd, const char *name, struct op_segment **ret);
/** The same, for no more than the header and the time range. Damage may go unnoticed. */
struct op_error *op_segment_open_outline(int fd, const char *name, struct op_segment **ret);
/** For the names too. */
struct op_error *op_segment_open_names(int fd, const char *name, struct op_segment **ret);
/** For only the entries and accounts of these wall times. */
struct op_error *op_segment_open_range(int fd, const char *name, struct op_period range,
				       struct op_segment **ret);
void op_segment_free(struct op_segment *segment); // Accepts NULL.
OP_DEFINE_AUTO(op_segment)

static inline struct op_grid op_grid_of(const struct op_segment *segment)
{
	return (struct op_grid){ segment->header.step_length, segment->header.grain,
				 op_wall_offset(segment->span) };
}

struct op_error *op_segment_read_names(struct op_segment *segment);

typedef struct op_error *op_entry_visitor(void *context, const struct op_entry *entry);

/**
 * After the names: pass on each entry. Its task, and every node, frame and image of its stack,
 * is there. A stack that damage has parted from its root is cut; other such samples are tallied.
 */
struct op_error *op_segment_read_entries(struct op_segment *segment, op_entry_visitor *visit,
					 void *context);
