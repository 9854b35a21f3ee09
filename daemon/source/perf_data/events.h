// Describes perf's events as ours.
#pragma once

#include "daemon/source/perf_data/header.h"

/** What a sample stands for if it does not say so itself. */
uint64_t op_perf_nominal_period(const struct perf_event_attr *attr);
/** `mean_period` becomes the count of an event that was sampled by frequency. */
struct op_event op_perf_event_of(const struct op_perf_attr *described, uint64_t mean_period);
/** Number the events that share a name, as cycles:u and cycles:k do, so that each can be chosen. */
void op_perf_tell_events_apart(struct op_events *events);
