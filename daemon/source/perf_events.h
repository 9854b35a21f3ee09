// The open events of a recording: for each CPU and attached thread, one tracker and the samplers.
#pragma once

#include "daemon/source/perf_ring.h"
#include "daemon/source/source.h"
#include "libop/events/encoding.h"
#include "libutil/map.h"

/** A zeroed one is empty. */
struct op_perf_events {
	struct op_event_setups setups;	   // Set it before the events are opened.
	struct op_perf_switches *switches; // Likewise, if they are to follow the same threads.
	struct op_perf_event_vector trackers, samplers, bpf_watchers;
	struct op_id_map event_of_id;
	uint64_t sample_types[OP_MAX_EVENTS];
	uint32_t cpu_counts[OP_MAX_EVENTS]; // How many have each event.
	struct op_u32s pids;		    // The processes that were attached to.
	struct op_id_map attached_tids;
	// Some thread was born while we attached, and may have both inherited events and its own.
	bool may_overlap;
	size_t ended_trackers;
};

struct op_perf_totals {
	struct op_event_time times[OP_MAX_EVENTS];
	uint64_t lost_samples; // 0 before Linux 6.0.
};

/** Trackers run from now on, except a command's. */
struct op_error *op_perf_events_open(struct op_perf_events *events, const struct op_rings *rings,
				     const struct op_recording *recording,
				     const struct op_target *target,
				     const struct op_notices *notices);
/** Whoever loads a BPF program, it may run in our tasks. This takes the right to whole CPUs. */
void op_perf_events_watch_bpf(struct op_perf_events *events, const struct op_rings *rings);
/** Its setups stay. */
void op_perf_events_release(struct op_perf_events *events);

void op_perf_events_switch(const struct op_perf_events *events, bool on);
/** This does not reach inherited events. */
void op_perf_events_set_period(const struct op_perf_events *events, uint32_t event,
			       uint64_t period);
struct op_perf_totals op_perf_events_read(const struct op_perf_events *events,
					  const struct op_recording *recording);
/** Whether the whole system's events run on each of `cpus`. A CPU's end when it goes offline. */
bool op_perf_events_cover(const struct op_perf_events *events, const struct op_rings *rings,
			  const struct op_u32s *cpus);
/** Whether every attached thread has ended, and all that it started. */
bool op_perf_events_have_ended(struct op_perf_events *events);
