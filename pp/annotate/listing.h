// The rows of one routine: its instructions with their samples, and the source between them.
#pragma once

#include "pp/annotate/by_assembly.h"
#include "pp/annotate/sources.h"

enum op_code_row_kind {
	OP_CODE_INSTRUCTION,
	OP_CODE_LINE,	  // Of source.
	OP_CODE_POSITION, // Says which file the source now comes from, or stands in for its line.
};

struct op_code_row {
	enum op_code_row_kind kind;
	uint64_t address;
	size_t text_at;		// Of an instruction, in `texts`.
	const uint64_t *counts; // NULL if it has no samples.
	const struct op_source *source;
	unsigned int line;
};
OP_DEFINE_VECTOR(op_code_rows, struct op_code_row)

/** A zeroed one is empty. */
struct op_code_listing {
	struct op_code_rows rows;
	struct op_buffer texts; // Each ends in a NUL. The first is the label.
	struct op_counter by_row;
};

struct op_listing_options {
	struct op_sources *sources;    // NULL to mix in none.
	enum op_demangling demangling; // Of the label, and of the names in instructions.
};

/** One routine at a time, as those of a large program come to millions of rows. */
struct op_error *op_list_routine(struct op_code_listing *listing, struct op_annotation *annotation,
				 const struct op_routine *routine,
				 const struct op_listing_options *options);
void op_code_listing_release(struct op_code_listing *listing);

static inline const char *op_listing_text(const struct op_code_listing *listing, size_t at)
{
	return op_buffer_text(&listing->texts) + at;
}
