// A new segment with entries of others, and only the names and stacks that those need.
#pragma once

#include "libdb/segment_reader.h"
#include "libdb/segment_writer.h"

/** Zero it, and give it a writer, which it then owns. */
struct op_segment_copy {
	struct op_segment_writer *writer;
	struct op_id_map known_images, known_tasks; // By a hash of the record: the index, plus one.

	const struct op_segment *source;
	struct op_u32s images, tasks, nodes; // By the source's index: the new one, plus one.
	struct op_u32s path;
};

void op_segment_copy_release(struct op_segment_copy *copy);
/** Entries come from this segment from now on. */
void op_segment_copy_from(struct op_segment_copy *copy, const struct op_segment *source);
/** While the source's entries are read. */
struct op_error *op_segment_copy_add(struct op_segment_copy *copy, struct op_entry entry);
