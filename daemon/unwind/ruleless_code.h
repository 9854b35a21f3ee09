// The bytes of the x86 code that a binary's .eh_frame does not cover, held in memory.
#pragma once

#include "libop/elf_file.h"
#include "libutil/buffer.h"

/** A part of a file. */
struct op_extent {
	uint64_t offset, size;
};
OP_DEFINE_VECTOR(op_extents, struct op_extent)

struct op_stretch {
	uint64_t offset;
	uint32_t size, held_at;
};
OP_DEFINE_VECTOR(op_stretches, struct op_stretch)

/** A zeroed one is empty. */
struct op_ruleless_code {
	struct op_stretches stretches; // Sorted.
	struct op_buffer bytes;
	bool is_partial; // There was too much to hold.
};

/** What a pass over .eh_frame and the section headers finds. */
struct op_code_survey {
	struct op_extents code, ruleless;
	struct op_extents frameless; // By their rules.
	struct op_extents
		throwers; // The functions that may end by entering an exception's handler.
};

OP_MUST_CHECK bool op_survey_code(const struct op_elf *file, struct op_code_survey *survey);
void op_code_survey_release(struct op_code_survey *survey);
/** Count a function as having no rules, since its own are of no use. */
OP_MUST_CHECK bool op_survey_disbelieve(struct op_code_survey *survey, struct op_extent function);
uint64_t op_extents_size(const struct op_extents *extents);

/** Append a part of a file. False if it cannot be read. */
bool op_read_extent(int fd, struct op_extent extent, struct op_buffer *out);

OP_MUST_CHECK bool op_ruleless_code_read(struct op_ruleless_code *code, int fd,
					 const struct op_extents *extents);
void op_ruleless_code_release(struct op_ruleless_code *code);
/** The bytes from a file offset to the end of their stretch; none if they are not held. */
struct op_cursor op_ruleless_code_at(const struct op_ruleless_code *code, uint64_t offset);
