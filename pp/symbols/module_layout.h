// Where the kernel put the sections of a module's file, in the offsets that its frames have.
#pragma once

#include "pp/symbols/binary.h"

struct op_module_section {
	size_t index;
	const char *name;
	uint64_t offset, size;
};
OP_DEFINE_VECTOR(op_module_layout, struct op_module_section)

/** `loaded` are the symbols that the kernel had for it, if any. Leaves out what is in doubt. */
struct op_error *op_module_lay_out(const struct op_binary *file, const struct op_symbols *loaded,
				   struct op_module_layout *layout);
/** Their names last as long as the file does. */
struct op_error *op_module_add_symbols(const struct op_binary *file,
				       const struct op_module_layout *layout,
				       struct op_symbols *symbols);
/** NULL if no section holds the offset. */
const struct op_module_section *op_module_section_at(const struct op_module_layout *layout,
						     uint64_t offset);
