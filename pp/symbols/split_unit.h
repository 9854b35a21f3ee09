// One unit of split DWARF: its entries are in a .dwo or .dwp file, and its addresses and lines stay
// with its skeleton in the binary.
#pragma once

#include "pp/symbols/dwarf_parts.h"

struct op_skeleton {
	const char *name, *dir; // Of the .dwo file, and of the compilation; or "".
	uint64_t id, base;
	struct op_cursor addresses, ranges; // From the unit's own on.
};

/** False if the unit is whole. `parts` are those of its file. */
bool op_skeleton_read(Dwarf_Die *unit, const struct op_dwarf_parts *parts, struct op_skeleton *ret);

/** A zeroed one is empty. */
struct op_split_unit {
	struct op_skeleton skeleton;
	struct op_dwarf_parts parts;
	struct op_dwarf_view view;
	Dwarf_Die top;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
};

/** False if `file`, which must outlive the unit, does not hold it. */
bool op_split_unit_open(struct op_split_unit *unit, const struct op_skeleton *skeleton,
			const struct op_dwarf_parts *file);
void op_split_unit_release(struct op_split_unit *unit);

/** Zero it to start. */
struct op_range_walk {
	uint64_t start, end;
	Dwarf_Addr base;
	ptrdiff_t at;
	struct op_cursor list;
};

/** Step to the next range of an entry's code. `unit` is NULL unless the entry is in a split one. */
bool op_next_code_range(const struct op_split_unit *unit, Dwarf_Die *die,
			struct op_range_walk *walk);
