// One report, from the words of a spec to its output.
#pragma once

#include <stdio.h>

#include "libutil/notice.h"
#include "libutil/text.h"

struct op_report_options {
	char *session_dir, *format, *output; // Each may be NULL.
	struct op_strings image_paths;
	double threshold;
	int symbols, call_graph, health, debug_info, long_names, exclude_dependent, no_header;
	bool keeps_mangling;
};

void op_report_options_release(struct op_report_options *options);
/** It goes to `out` unless the options name a file. */
struct op_error *op_report_run(const struct op_report_options *options,
			       const struct op_strings *words, const struct op_notices *notices,
			       FILE *out);
