// Finds out what perf_event allows this user, and why not more.
#pragma once

#include "libdb/model.h"
#include "libop/events/plan.h"

/** Fails if nothing of `scope` can be watched. Leaves the source's name and cpu_khz at 0. */
struct op_error *op_perf_probe(enum op_scope scope, enum op_event_use use,
			       struct op_abilities *ret);
/** The most that this user may do. Where perf_event is forbidden, it goes by sysfs alone. */
struct op_abilities op_perf_survey(enum op_event_use use);
/** Explain errno, after the probe had passed and an event on `pid` (-1: a whole CPU) failed. */
struct op_error *op_perf_explain(const char *event, pid_t pid);
