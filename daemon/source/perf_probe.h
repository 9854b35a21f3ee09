// Finds out what perf_event allows this user, and why not more.
#pragma once

#include "libdb/model.h"
#include "libop/event_plan.h"

/** Fails if nothing of `scope` can be sampled. Leaves cpu_khz alone. */
struct op_error *op_perf_probe(enum op_scope scope, int cpu, struct op_abilities *can);
/** Explain errno, after the probe had passed and an event on `pid` (-1: a whole CPU) failed. */
struct op_error *op_perf_explain(const char *event, pid_t pid);
