// The perf_event source's records of switches: merges their rings, and gives each its stack.
#pragma once

#include "daemon/source/perf_events.h"

struct op_perf_source;
struct op_perf_switches;

/** Call it once the source has its rings and knows the kernel. It sets `source->switches`. */
struct op_error *op_perf_switches_open(struct op_perf_source *source,
				       const struct op_settings *settings,
				       const struct op_notices *notices);
struct op_error *op_perf_describe_wait(struct op_source *base, uint32_t pid, uint32_t tid,
				       struct op_sink *sink);

// The rest accept NULL, and then do nothing.

void op_perf_switches_free(struct op_perf_switches *switches);
/** `tid` is -1 for all. */
struct op_error *op_perf_switches_attach(struct op_perf_switches *switches, pid_t tid);
void op_perf_switches_start(struct op_perf_switches *switches);
/** The time of the last drain must be read before this, lest a wait seem to outlast its end. */
void op_perf_switches_stop(struct op_perf_switches *switches);
/** Take note of what the kernel has written, at the start of a drain up to `time`. */
void op_perf_switches_refresh(struct op_perf_switches *switches, uint64_t time);
struct op_error *op_perf_switches_take_until(struct op_perf_switches *switches, uint64_t time,
					     struct op_sink *sink);
