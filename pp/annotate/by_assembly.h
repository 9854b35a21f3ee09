// Which code to disassemble, and in what order.
#pragma once

#include "pp/annotate/annotation.h"
#include "pp/symbols/data_symbols.h"
#include "pp/symbols/disassembler.h"

struct op_code_file {
	const uint64_t *counts;
	const char *path; // Of the file; for the session's copy, that of the image.
	struct op_image_symbols *symbols;
	struct op_disassembler *disassembler; // NULL if there is none for it.
	struct op_data_symbols data;
	struct op_symbols unwind_ranges; // Only if it has samples with no symbol.
	bool is_64_bit;
};
OP_DEFINE_VECTOR(op_code_files, struct op_code_file)

/** A function, or a stretch of code that has no symbol. */
struct op_routine {
	const uint64_t *counts;
	const struct op_code_file *file;
	const struct op_hot_function *within;
	const char *name, *symbol; // With no symbol, both are as in "libz.so+0x3a10".
	const char *section;
	struct op_code_range range;
	uint64_t bias;	   // What a spot's address is above the instruction's.
	bool is_unbounded; // Its end is unknown, so it stops at its last sample.
	const struct op_spot *spots;
	size_t spot_count;
};
OP_DEFINE_VECTOR(op_routines, struct op_routine)

/** A zeroed one is empty. It borrows from the annotation. */
struct op_by_assembly {
	struct op_routines routines; // The hottest file's first, and in each, the hottest first.

	struct op_code_files files;
	struct op_counter by_file, by_routine;
	struct op_strings strings;
};

/** Routines below the threshold, in percent, still count in the totals. */
struct op_error *op_annotate_assembly(struct op_by_assembly *result,
				      struct op_annotation *annotation,
				      const struct op_disassembly_style *style, double threshold);
void op_by_assembly_release(struct op_by_assembly *result);
