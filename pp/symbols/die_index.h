// Finds the DWARF entry whose code holds an address. libdw's own search walks the unit each time.
#pragma once

#include "libutil/vector.h"
#include "pp/symbols/split_unit.h"

struct op_indexed_die {
	Dwarf_Die die;
	uint32_t outer; // The entry that it lies in, plus one.
};
OP_DEFINE_VECTOR(op_indexed_dies, struct op_indexed_die)

struct op_die_range {
	uint64_t start, end;
	uint64_t reach; // The furthest end of this range and those before it.
	uint32_t die;
};
OP_DEFINE_VECTOR(op_die_ranges, struct op_die_range)

/** A zeroed one is empty. */
struct op_die_index {
	const struct op_split_unit *split; // That the entries are in; or NULL.
	struct op_indexed_dies dies;
	struct op_die_ranges ranges;
};

void op_die_index_release(struct op_die_index *index);
/** Add `die` if it has code. Inner entries must come after outer ones. */
OP_MUST_CHECK bool op_die_index_add(struct op_die_index *index, Dwarf_Die *die, uint32_t outer);
/** After adding, and before finding. */
void op_die_index_sort(struct op_die_index *index);
/** The innermost entry that holds the address, plus one; or 0. */
uint32_t op_die_index_find(const struct op_die_index *index, uint64_t address);
