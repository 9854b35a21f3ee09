// Turns the events asked for into those that a machine can count.
#pragma once

#include "libop/events/catalog.h"
#include "libutil/notice.h"

enum op_event_use {
	OP_TO_COUNT,
	OP_TO_SAMPLE,
	OP_TO_SAMPLE_STACKS
};

/** Only the samples of a clock heed the modes: its count has both. */
static inline bool op_ignores_modes(const struct op_event *event, enum op_event_use use)
{
	return use == OP_TO_COUNT && event->kind == OP_EVENT_TIMER;
}

struct op_abilities {
	const char *source; // Its name, for notices.
	enum op_event_use use;
	bool is_per_cpu; // Whole CPUs are watched, and not tasks.
	bool may_use_kernel;
	bool is_guess;	  // The kernel could not be asked.
	uint64_t cpu_khz; // 0 if unknown.
	// Samples a second beyond which the kernel throttles a counter and the timer; 0 if never.
	uint64_t most_counter_rate, most_timer_rate;
	/** 0 if the event can be opened so, or else an errno value. */
	int (*try_event)(const struct op_abilities *can, const struct op_event *event,
			 const struct op_encoding *encoding);
};

struct op_error *op_plan_events(const struct op_event_specs *specs, struct op_catalog *catalog,
				const struct op_abilities *can, struct op_event_setups *ret);
/** Each way in which the plan differs from the specs is one notice. */
void op_announce_plan(const struct op_event_specs *specs, const struct op_event_setups *setups,
		      const struct op_abilities *can, const struct op_notices *notices);
void op_announce_successor(const struct op_event_setup *setup, const struct op_notices *notices);

/** Drop the encodings that cannot be opened. If none is left, give the last errno value. */
int op_try_setup(struct op_event_setup *setup, const struct op_abilities *can);
/** Whether there is an event of that name, which opens. With no `can`, it is not tried. */
bool op_try_name(struct op_catalog *catalog, const struct op_abilities *can, const char *name,
		 struct op_event_setup *ret);
bool op_can_count(struct op_catalog *catalog, const struct op_abilities *can, const char *name);
struct op_events op_events_of(const struct op_event_setups *setups);
