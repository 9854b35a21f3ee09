// Reads a binary's .eh_frame and .debug_frame for libdw. One that is past a limit is left out.
#pragma once

#include <elfutils/libdw.h>

#include "libop/elf_file.h"
#include "libutil/error.h"

/** A zeroed one is empty. The files that it was read from must outlive it. */
struct op_frame_sections {
	Dwarf_CFI *eh_frame, *debug_frame; // Either may be NULL.
	Elf *whole_file;		   // Only if it has no section .eh_frame.
	Dwarf *dwarf;
};

void op_frame_sections_release(struct op_frame_sections *frames);
struct op_error *op_read_eh_frame(struct op_frame_sections *frames, const struct op_elf *file,
				  int fd);
/** Afterwards, `file` seems to have no other debug sections. */
struct op_error *op_read_debug_frame(struct op_frame_sections *frames, const struct op_elf *file);
