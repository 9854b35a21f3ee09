// Turns the events asked for into those that a machine can sample.
#pragma once

#include "libop/event.h"
#include "libutil/notice.h"

struct op_abilities {
	bool has_counters;
	bool may_sample_kernel;
	uint64_t cpu_khz; // 0 if unknown.
};

struct op_error *op_plan_events(const struct op_event_specs *specs, const struct op_abilities *can,
				struct op_events *ret);
/** Say which events became the timer, in one line, and warn of a costly rate. */
void op_announce_events(const struct op_events *events, const char *source, uint64_t cpu_khz,
			bool with_stacks, const struct op_notices *notices);
/** Samples a second on a busy CPU. */
double op_event_rate(const struct op_event *event, uint64_t cpu_khz);
double op_events_rate(const struct op_events *events, uint64_t cpu_khz);
/** A count within 3% of `count` that will not lock step with periodic work. */
uint64_t op_draw_count(uint64_t count);
