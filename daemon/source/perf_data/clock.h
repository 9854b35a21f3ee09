// When a file was recorded. Its records count from the boot, and unless it was given -k, perf does
// not say when that was.
#pragma once

#include "daemon/source/perf_data/survey.h"

struct op_perf_clock {
	uint64_t wall_offset; // From a record's time to the wall clock. It errs on the late side.
	uint64_t finished_at; // The wall time by which perf had read its build ids.
	bool is_of_this_host;
	bool is_of_this_boot;
};

struct op_perf_clock op_perf_clock_of(const struct op_perf_header *header,
				      const struct op_perf_survey *survey);
