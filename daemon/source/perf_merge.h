// The perf_event source's state, and the merging of its rings into one stream.
#pragma once

#include "daemon/source/code_watch.h"
#include "daemon/source/perf_decode.h"
#include "daemon/source/perf_events.h"
#include "daemon/source/perf_switches.h"
#include "daemon/source/task_watch.h"

struct op_perf_source {
	struct op_source base;
	struct op_settings for_restarts; // Only those that it takes to open the events again.
	struct op_rings rings;
	struct op_perf_events events;
	struct op_perf_switches *switches; // NULL unless waits are recorded.
	struct op_perf_decoder decoder;
	struct op_task_watch tasks;
	struct op_live_kernel kernel;
	struct op_code_watch code;
	uint64_t clock_offset;

	uint64_t periods[OP_MAX_EVENTS]; // In effect now.
	struct op_perf_totals reported;
	uint64_t upkeep_at, uevent_count;
	size_t known_cpus;	     // Watched, or already tallied as unwatched.
	struct op_u64_map first_ids; // By thread, CPU and event, where events may overlap.
};

/**
 * Pass on the records up to `time`, which must have been read before this call. Whatever caused
 * one of them, on whichever CPU, is then in its ring already.
 */
struct op_error *op_perf_merge(struct op_perf_source *source, uint64_t time, struct op_sink *sink);
