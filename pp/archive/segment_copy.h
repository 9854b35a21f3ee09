// A new segment with some of another's entries, and only the names and stacks that those need.
#pragma once

#include "libdb/segment_reader.h"
#include "libdb/segment_writer.h"

struct op_segment_copy {
	const struct op_segment *segment;
	struct op_segment_writer *writer;
	struct op_u32s images, tasks, nodes; // The new index of each, plus one.
	struct op_u32s path;
};

/**
 * Its id, and those that it replaces, are the old ones mixed with `salt`. Copies with one salt
 * stand to each other as their originals do, and none is taken for a segment with other entries.
 */
struct op_error *op_segment_copy_init(struct op_segment_copy *copy,
				      const struct op_segment *segment,
				      const struct op_segment_id *salt);
void op_segment_copy_release(struct op_segment_copy *copy);

/** While the segment's entries are read. */
struct op_error *op_segment_copy_add(struct op_segment_copy *copy, struct op_entry entry);
/** `left_out` are the samples that were not added. */
struct op_error *op_segment_copy_write(struct op_segment_copy *copy, uint64_t left_out,
				       struct op_cpu_use cpu_use, int fd);
