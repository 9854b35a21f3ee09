// The functions that a binary's .eh_frame describes.
#pragma once

#include "libop/elf_file.h"
#include "libutil/cursor.h"
#include "libutil/vector.h"

struct op_unwind_entry {
	uint64_t address, size;
	struct op_cursor rules; // Not decoded. They last as long as the file.
	bool is_frameless;	// They say that the stack is all along as a call leaves it.
};
OP_DEFINE_VECTOR(op_unwind_entries, struct op_unwind_entry)

/** Adds them in the order of their addresses; it may find none. False when out of memory. */
OP_MUST_CHECK bool op_read_unwind_entries(const struct op_elf *file,
					  struct op_unwind_entries *entries);
