// Samples by source file and line.
#pragma once

#include "pp/annotate/annotation.h"
#include "pp/annotate/sources.h"

/** Globs for a file's name, any directory in its path, or all of it. A zeroed one takes all. */
struct op_file_filter {
	struct op_strings included, excluded;
};

/** A line that has samples, or on which a function that has some starts. */
struct op_marked_line {
	uint32_t source;
	unsigned int number;		      // 0 for code that is of no one line.
	const uint64_t *counts;		      // Of the line, or of the function.
	const struct op_hot_function *starts; // NULL for the line's own samples.
	const uint64_t *joint_counts;	      // Of all the functions that start on the line.
};
OP_DEFINE_VECTOR(op_marked_lines, struct op_marked_line)

struct op_annotated_file {
	const struct op_source *source; // Loaded.
	const uint64_t *counts;
	// By number. On each line, its own samples come first, and then functions by theirs.
	const struct op_marked_line *marks;
	size_t mark_count;
};
OP_DEFINE_VECTOR(op_annotated_files, struct op_annotated_file)

/** A zeroed one is empty. It borrows from the annotation and the sources. */
struct op_by_source {
	struct op_annotated_files files; // The hottest first.

	struct op_marked_lines marks;
	struct op_counter by_line, by_start, by_file;
};

void op_file_filter_release(struct op_file_filter *filter);

/** Files that the filter or the threshold, in percent, leave out still count in the totals. */
struct op_error *op_annotate_source(struct op_by_source *result, struct op_annotation *annotation,
				    struct op_sources *sources, const struct op_file_filter *filter,
				    double threshold);
void op_by_source_release(struct op_by_source *result);
