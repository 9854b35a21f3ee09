// ocount's open counters: a gauge for each event on each CPU or thread.
#pragma once

#include "libdb/model.h"
#include "libop/events/encoding.h"
#include "libutil/notice.h"

enum op_count_mode {
	OP_COUNT_COMMAND, // The one id is a process that is counted from its next exec on.
	OP_COUNT_SYSTEM,
	OP_COUNT_CPUS,
	OP_COUNT_PROCESSES,
	OP_COUNT_THREADS,
};

struct op_count_target {
	enum op_count_mode mode;
	struct op_u32s ids; // Sorted, and each only once.
};

static inline enum op_scope op_scope_of_mode(enum op_count_mode mode)
{
	return mode == OP_COUNT_COMMAND	 ? OP_SCOPE_COMMAND :
	       mode < OP_COUNT_PROCESSES ? OP_SCOPE_SYSTEM :
					   OP_SCOPE_PROCESSES;
}

struct op_reading {
	uint32_t event, place; // The place is a CPU or a thread.
	struct op_event_time time;
};
OP_DEFINE_VECTOR(op_readings, struct op_reading)

struct op_gauges;

/** Borrows the target. Only a command's gauges start by themselves. */
struct op_error *op_gauges_open(const struct op_event_setups *setups,
				const struct op_count_target *target,
				const struct op_notices *notices, struct op_gauges **ret);
void op_gauges_free(struct op_gauges *gauges); // Accepts NULL.
OP_DEFINE_AUTO(op_gauges)

void op_gauges_switch(const struct op_gauges *gauges, bool on);
/** What each has gained since the last call, in the order of events and then of places. */
struct op_error *op_gauges_read(struct op_gauges *gauges, struct op_readings *ret);
/** Whether the target is processes or threads, and none of them is left. */
bool op_gauges_have_ended(const struct op_gauges *gauges);
