// How often events are sampled: default counts, counts that are too low, and what they cost.
#pragma once

#include "libop/events/plan.h"

/** Give the event the spec's count, or the default, or one that can be sustained. */
void op_set_count(struct op_event *event, const struct op_event_spec *spec,
		  const struct op_abilities *can);
/** Say if the count was raised, or is costly. */
void op_announce_count(const struct op_event *event, const struct op_event_spec *spec,
		       const struct op_abilities *can, const struct op_notices *notices);

/** Whether its rate follows from its count, whatever the program does. */
static inline bool op_event_is_steady(const struct op_event *event)
{
	return event->kind == OP_EVENT_TIMER || event->kind == OP_EVENT_CYCLES;
}

/** Samples a second on a busy CPU. For an event that is not steady, it is a generous guess. */
double op_event_rate(const struct op_event *event, uint64_t cpu_khz);
double op_events_rate(const struct op_events *events, uint64_t cpu_khz);
/** A count within 0.4% of `count` that will not lock step with periodic work. */
uint64_t op_draw_count(uint64_t count);
