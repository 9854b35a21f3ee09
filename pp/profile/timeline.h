// A profile's time in steps of the wall clock, with what the machine did in each.
#pragma once

#include "pp/profile/history.h"

#define OP_CHOSEN_STEP UINT64_MAX // One that gives about a screen of rows.

struct op_step {
	struct op_moment start;
	uint64_t recorded; // How much of it was.
	struct op_load load;
};
OP_DEFINE_VECTOR(op_step_list, struct op_step)

struct op_steps {
	uint64_t length;
	uint64_t zone; // Steps are even in local time, which is this far east, modulo 2^64.
	struct op_step_list list; // In the order in which they came up.
	struct op_id_map indexes;
};

/** A zeroed one is not wanted. */
struct op_timeline {
	struct op_steps steps;
	struct op_steps minutes; // Where the steps are longer.
};

void op_timeline_release(struct op_timeline *timeline);
/** A round length that cuts the time recorded into at most some hundreds of steps. */
uint64_t op_choose_fine_step(const struct op_sessions *sessions);
/** Settle the length of a step, before any segment is read. */
struct op_error *op_timeline_plan(struct op_timeline *timeline, const struct op_sessions *sessions,
				  uint64_t length, const struct op_notices *notices);
/** After the segment's entries have been read. */
struct op_error *op_timeline_add(struct op_timeline *timeline, const struct op_segment *segment,
				 uint32_t lap);
/** After the history is settled. */
struct op_error *op_timeline_settle(struct op_timeline *timeline, const struct op_history *history);
/** The index of the step that holds the moment, which is added if it is new. */
OP_MUST_CHECK bool op_step_at(struct op_steps *steps, struct op_moment moment, uint32_t *ret);
