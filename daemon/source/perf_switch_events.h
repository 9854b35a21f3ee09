// The events and rings by which perf_event tells of waiting. Each CPU has a ring for switches and
// wake-ups, which are small and must all arrive, and one for stacks, which may overflow.
#pragma once

#include "daemon/source/perf_events.h"
#include "daemon/source/tracepoint.h"

// A stack is taken at each switch, or at every 13th or 127th. Inherited events cannot be given
// another period, so there is one for each, and one of them is on.
#define OP_STACK_PERIODS 3
extern const uint64_t op_stack_periods[OP_STACK_PERIODS];

#define OP_WAKE_UP_SAMPLE_TYPE                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_RAW)

struct op_switch_cpu {
	uint32_t cpu;
	struct op_ring switches, stacks;
	struct op_perf_event_vector stack_takers; // Their `event` is the index of their period.
	uint32_t period;			  // The index of the one in effect.
};
OP_DEFINE_VECTOR(op_switch_cpus, struct op_switch_cpu)

/** A zeroed one is empty. */
struct op_switch_events {
	enum op_scope scope;
	uint32_t stack_bytes; // 0 if we may not take stacks.
	uint64_t stack_sample_type;
	bool has_wake_ups;
	struct op_tracepoint wake_up;
	struct op_switch_cpus cpus;
	struct op_perf_event_vector others; // Those of wake-ups come first.
	struct op_id_map attached_tids;
};

/** Map rings beside `rings`, and watch wake-ups if we may. */
struct op_error *op_switch_events_open(struct op_switch_events *events,
				       const struct op_rings *rings, enum op_scope scope,
				       uint32_t stack_bytes);
/** `tid` is -1 for all. */
struct op_error *op_switch_events_attach(struct op_switch_events *events, pid_t tid);
void op_switch_events_release(struct op_switch_events *events);

/** A command's events go on at its exec, and the rest here. */
void op_switch_events_start(const struct op_switch_events *events);
void op_switch_events_stop(const struct op_switch_events *events);
void op_switch_cpu_set_period(struct op_switch_cpu *cpu, uint32_t period);
