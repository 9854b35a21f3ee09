// The executable mappings of a running process, from /proc.
#pragma once

#include "daemon/source/record.h"
#include "libutil/clock.h"

/** A process decides how long its files in /proc are, so callers ration the reading of them. */
struct op_reading {
	uint64_t began_at, cpu_before;
};

static inline struct op_reading op_reading_begin(void)
{
	return (struct op_reading){ op_now(CLOCK_MONOTONIC), op_now(CLOCK_THREAD_CPUTIME_ID) };
}

/** How long it held us up. A small one is not blamed for the time in which others had the CPU. */
static inline uint64_t op_reading_cost(struct op_reading reading)
{
	uint64_t cpu = op_now(CLOCK_THREAD_CPUTIME_ID) - reading.cpu_before;
	return cpu < 5 * OP_MILLISECOND ? cpu : op_now(CLOCK_MONOTONIC) - reading.began_at;
}

/** Give them in the order of an exec. `tid` is a thread of the process that still lives. */
struct op_error *op_live_describe_mappings(uint32_t pid, uint32_t tid, struct op_sink *sink);
