// opannotate, from its options to its output.
#pragma once

#include "pp/annotate/by_source.h"
#include "pp/options.h"
#include "pp/symbols/objdump_params.h"

/** A zeroed one holds the defaults. */
struct op_annotate_options {
	struct op_shared_options shared;
	int source, assembly, credits_calls;
	char *output_dir; // May be NULL.
	struct op_source_places places;
	struct op_file_filter files;
	bool has_objdump_params;
	struct op_disassembly_style style;
};

void op_annotate_options_release(struct op_annotate_options *options);
/** `words` are the profile's spec. */
struct op_error *op_annotate_run(const struct op_annotate_options *options,
				 const char *command_line, const struct op_strings *words,
				 const struct op_notices *notices, FILE *out);
