// Checks unwind tables before libdw runs them. It makes room for whatever register they name, and
// for each state that they remember, so a few bytes could cost gigabytes at every sample.
#pragma once

#include <libelf.h>

#include "libutil/cursor.h"
#include "libutil/error.h"

/** An .eh_frame or a .debug_frame. All is borrowed. */
struct op_frame_section {
	const unsigned char *ident; // Of its file.
	Elf_Data *data;
	bool is_eh_frame;
	bool has_no_end;	// Its data go on to the end of the file.
	struct op_cursor index; // .eh_frame_hdr, which may be empty.
};

/** How far past its index an .eh_frame begins. False if the index is not as linkers write it. */
bool op_frame_index_start(struct op_cursor index, int64_t *ret);
/** Whether every entry that libdw could come to is within the limits. */
struct op_error *op_vet_frames(const struct op_frame_section *section, bool *is_harmless);
