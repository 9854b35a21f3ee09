// opgprof, from its options to its file.
#pragma once

#include "pp/options.h"

#define OP_GMON_FILE "gmon.out"

/** A zeroed one holds the defaults. */
struct op_gprof_options {
	struct op_shared_options shared;
	char *output;
};

void op_gprof_options_release(struct op_gprof_options *options);
struct op_error *op_gprof_run(const struct op_gprof_options *options,
			      const struct op_strings *words, const struct op_notices *notices);
