// The lines of a file of folded stacks.
#pragma once

#include "libutil/buffer.h"
#include "libutil/text.h"

/** Zero it, and set `in`. */
struct op_folded_line {
	FILE *in;
	uint64_t number;
	uint64_t bytes_read; // With one for each end of a line.
	struct op_buffer text;

	struct op_string_vector names; // Outermost first, and within `text`.
	uint64_t count;
};

/** Move to the next line that has samples. Its count is 0 at the end of the file. */
struct op_error *op_folded_line_next(struct op_folded_line *line);
void op_folded_line_release(struct op_folded_line *line);
