// The original opimport's job: one sample file from another machine, rewritten for this one.
#pragma once

#include "libutil/notice.h"

struct op_conversion {
	const char *abi, *input, *output;
	bool is_forced, is_verbose;
	const struct op_notices *notices;
};

struct op_error *op_convert_sample_file(const struct op_conversion *conversion);
