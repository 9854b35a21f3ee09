// Finds the symbols of the kernel that a perf.data file was recorded on, and of its modules.
#pragma once

#include "daemon/source/live_modules.h"
#include "daemon/source/perf_data/survey.h"

/** A zeroed one knows nothing. */
struct op_perf_kernel {
	struct op_kernel_layout layout; // At the recording's addresses.
	struct op_build_id build_id;
	struct op_buffer symbols;
	struct op_modules loaded; // The modules of the running kernel, if that is the same build.
};

/** Says if kernel samples will have no names. */
struct op_error *op_perf_kernel_open(struct op_perf_kernel *kernel,
				     const struct op_perf_survey *survey, bool is_of_this_boot,
				     const struct op_notices *notices);
void op_perf_kernel_release(struct op_perf_kernel *kernel);

struct op_error *op_perf_give_kernel(const struct op_perf_kernel *kernel, struct op_sink *sink);
/** `mapping` is perf's, with the build id if there is one. */
struct op_error *op_perf_give_module(const struct op_perf_kernel *kernel,
				     const struct op_mapping *mapping, struct op_sink *sink);
