// The symbols and PLT stubs of an ELF file, through BFD.
#pragma once

#include "pp/symbols/binary.h"

/** Make `bfd` and `symbols` ready. */
struct op_error *op_binary_read(struct op_binary *binary);
/** Add its code symbols and PLT stubs, whose names last as long as it does: on an error, some. */
struct op_error *op_binary_add_symbols(struct op_binary *binary, bool ignores_sizes,
				       struct op_symbols *symbols);
/** The address of a symbol that op_binary_add_symbols() has read. */
bool op_binary_find_symbol(const struct op_binary *binary, const char *name, uint64_t *ret);
