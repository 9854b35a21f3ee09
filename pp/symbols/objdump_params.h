// The options of objdump that opannotate's --objdump-params honours, though no objdump runs.
#pragma once

#include "libutil/error.h"

/** A zeroed one is objdump's default, with --no-show-raw-insn. */
struct op_disassembly_style {
	char *target_options; // The values of -M, joined by commas; or NULL.
	bool shows_bytes;
	bool demangles;	   // It is for whoever names addresses to honour this.
	bool awaits_value; // The last word was -M.
};

void op_disassembly_style_release(struct op_disassembly_style *style);

/** Take one value of --objdump-params. White space and commas both part its words. */
struct op_error *op_objdump_params_add(struct op_disassembly_style *style, const char *text);
/** Call after the last value: refuses a -M that nothing followed. */
struct op_error *op_objdump_params_check(const struct op_disassembly_style *style);
/** Refuse a value of -M that means nothing for this ELF e_machine. */
struct op_error *op_objdump_params_suit(const struct op_disassembly_style *style,
					unsigned int machine);
