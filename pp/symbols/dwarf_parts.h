// The DWARF sections that lines and inlined functions need, and a libdw handle on just those.
// Left to itself, libdw 0.188 inflates every section but cannot inflate zstd, reads no .dwp file,
// and opens whatever paths the data names, though they be pipes.
#pragma once

#include <elfutils/libdw.h>

#include "libutil/cursor.h"
#include "pp/symbols/binary.h"

#define OP_DWARF_LIMIT (4096 * OP_MIB) // As far as the usual DWARF's offsets reach.

enum op_dwarf_part {
	OP_DWARF_INFO,
	OP_DWARF_ABBREV,
	OP_DWARF_LINE,
	OP_DWARF_LINE_STR,
	OP_DWARF_STR,
	OP_DWARF_STR_OFFSETS,
	OP_DWARF_ADDR,
	OP_DWARF_RANGES,
	OP_DWARF_RNGLISTS,
	OP_DWARF_CU_INDEX,
	OP_DWARF_PARTS,
};

/** Borrowed bytes, which are empty for a section that is not there. */
struct op_dwarf_parts {
	struct op_cursor of[OP_DWARF_PARTS];
	GElf_Ehdr header;
	bool is_split; // Their names end in .dwo.
};

/** Owns the bytes of its parts. A zeroed one is empty. */
struct op_dwarf_file {
	struct op_dwarf_parts parts;
	Elf *elf;
	void *inflated[OP_DWARF_PARTS];
};

/** The result needs `binary` no more. An error's cause does not name the file. */
struct op_error *op_dwarf_file_read(struct op_dwarf_file *file, const struct op_binary *binary,
				    bool is_split);
/** The same from `elf`, which must outlive the result. */
struct op_error *op_dwarf_file_borrow(struct op_dwarf_file *file, Elf *elf, bool is_split);
void op_dwarf_file_release(struct op_dwarf_file *file);

/** A zeroed one is empty. */
struct op_dwarf_view {
	Elf *elf;
	Dwarf *dwarf;
};

/** The bytes of `parts` must outlive the view. */
struct op_error *op_dwarf_view_open(struct op_dwarf_view *view, const struct op_dwarf_parts *parts);
void op_dwarf_view_release(struct op_dwarf_view *view);
