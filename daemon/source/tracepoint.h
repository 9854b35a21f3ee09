// Finds a tracepoint's number, and a field of its records, in tracefs.
#pragma once

#include "libutil/compiler.h"

struct op_tracepoint {
	uint64_t id;
	size_t field_offset;
};

/** `name` is as in "sched/sched_wakeup". Where tracefs is not mounted, no one sees our mount of it.
 */
bool op_find_tracepoint(const char *name, const char *field, struct op_tracepoint *ret);
