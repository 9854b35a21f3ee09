// One report, from the words of a spec to its output.
#pragma once

#include "pp/report_plan.h"

/** A profile, ready for a view. */
struct op_report_side {
	struct op_strings words;
	struct op_subject subject;
	struct op_owners owners;
	struct op_view_input input;
};

/** A report, and all that it borrows from. A zeroed one is empty. It must not move once built. */
struct op_built_report {
	struct op_report_plan plan;
	struct op_report_side baseline, side; // The first only in a comparison.
	struct op_report report;
};

/** The options and the notices must outlive it. */
struct op_error *op_report_build(struct op_built_report *built,
				 const struct op_report_options *options,
				 const struct op_strings *words, const struct op_notices *notices);
void op_built_report_release(struct op_built_report *built);

/** It goes to `out` unless the options name a file. What may have failed is --fail-above. */
struct op_error *op_report_run(const struct op_report_options *options, const char *command_line,
			       const struct op_strings *words, const struct op_notices *notices,
			       FILE *out, bool *has_failed);
