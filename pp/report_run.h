// One report, from the words of a spec to its output.
#pragma once

#include "pp/report_plan.h"

/** It goes to `out` unless the options name a file. What may have failed is --fail-above. */
struct op_error *op_report_run(const struct op_report_options *options, const char *command_line,
			       const struct op_strings *words, const struct op_notices *notices,
			       FILE *out, bool *has_failed);
