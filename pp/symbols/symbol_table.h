// An image's code symbols, sorted by address.
#pragma once

#include "libutil/vector.h"

struct op_symbol {
	uint64_t address;
	uint64_t end;	  // Of one with no size: the furthest that it may run.
	const char *name; // Borrowed. NULL marks where code ends, whatever else is at that address.
	bool is_sized, is_local, is_weak;
};
OP_DEFINE_VECTOR(op_symbols, struct op_symbol)

/** Sort, keep the best name for each address, and end each unsized symbol at the next. */
void op_symbols_finish(struct op_symbols *symbols);
/** NULL if no symbol covers the address. */
const struct op_symbol *op_symbols_find(const struct op_symbols *symbols, uint64_t address);
