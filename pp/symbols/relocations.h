// What the code of a module refers to. Its file holds zeros there until the kernel loads it.
#pragma once

#include "libop/elf_file.h"
#include "libutil/buffer.h"

/** A symbol of the file, or a place in a section, or both. */
struct op_target {
	const char *symbol; // NULL if the place alone is known.
	size_t section;	    // 0 if it is not in this file.
	int64_t offset;	    // In the section.
	int64_t addend;	    // From the symbol.
};

struct op_relocation {
	uint64_t place; // For sorting.
	struct op_target target;
	bool is_pc_relative; // Then it gives the operand that a disassembler prints as an address.
};

struct op_relocations; // Borrows the file.

struct op_error *op_relocations_read(const struct op_elf *file, struct op_relocations **ret);
void op_relocations_free(struct op_relocations *relocations); // Accepts NULL.
OP_DEFINE_AUTO(op_relocations)

/** Those of the instruction from `start` to `end`, with its true targets. Gives their number. */
size_t op_relocations_of(const struct op_relocations *relocations, size_t section, uint64_t start,
			 uint64_t end, struct op_relocation *ret, size_t room);
/** Add "<name+0x8>", by the symbol that covers the target, or else by its section. */
void op_relocations_name(const struct op_relocations *relocations, struct op_target target,
			 struct op_buffer *out);
