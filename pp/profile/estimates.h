// From samples to the time or the events that they stand for. doc/seconds.md has the method.
#pragma once

#include "pp/profile/profile.h"

#define OP_NORMAL_95 1.96 // Standard deviations.

/** Whether it is timed from switch to switch, and so has no sampling error. */
static inline bool op_event_is_timed(const struct op_event *event)
{
	return event->kind == OP_EVENT_OFF_CPU || event->kind == OP_EVENT_ON_CPU;
}

/** In seconds if the event's measure is time, and otherwise in events. */
struct op_estimate {
	double value;
	double margin; // The true value is within it 95 times in 100.
};

/** Give each group its `estimate`, and each event its `measure`. The groups must be by run. */
struct op_error *op_profile_estimate(struct op_profile *profile, const struct op_notices *notices);

/** `count` and `estimate` are sums over some of the event's groups. */
struct op_estimate op_estimate_of(const struct op_profile_event *event, uint64_t count,
				  uint64_t estimate);
/** What one of an estimate is, in seconds or events. */
static inline double op_estimate_unit(const struct op_profile_event *event)
{
	return event->measure.is_time ? 1.0 / OP_SECOND : 1;
}

/** What one sample stands for on average, in seconds or events. */
double op_worth_of_sample(const struct op_profile_event *event);
/** The variance of `count`, from chance alone, where all of the event's samples are given. */
double op_variance_of_count(const struct op_profile_event *event, uint64_t count);
