#include "pp/profile/estimates.h"

#include <inttypes.h>
#include <math.h>

#define ROUND_PERIOD (50 * OP_MICROSECOND)
#define ROUND_SLACK UINT64_C(100)
// A throttled event rests until the next tick, and no kernel's is longer.
#define LONGEST_THROTTLE (10.0 * OP_MILLISECOND)
// The kernel tells the load in ticks, and this is ten of them.
#define LEAST_BUSY_MILLISECONDS 100
#define LEAST_LOAD_TOLD 0.9

OP_DEFINE_VECTOR(scales, double)

// One event in one stretch. Each factor is 1 where there is nothing to allow for.
struct reckoning {
	const struct op_event *event;
	const struct op_stretch *stretch;
	const struct op_yield *yield;
	double for_loss, for_turns, for_throttling;
	double per_event; // Nanoseconds for a cycle that becomes time, and otherwise 1.
	double whole;	  // What the samples would add up to if none were missed; 0 if unknown.
};

static uint64_t ticks_left_out(const struct op_stretch *stretch)
{
	return stretch->tallies[OP_SKIPPED_IDLE] + stretch->tallies[OP_SKIPPED_FILTERED] +
	       stretch->tallies[OP_SKIPPED_OUTSIDE];
}

// The time for which the tasks or CPUs worked in the modes that the event sees; 0 if unknown.
static double time_at_work(const struct op_event *event, const struct op_stretch *stretch,
			   const struct op_yield *yield)
{
	struct op_cpu_use use = stretch->cpu_use;
	if (stretch->scope == OP_SCOPE_SYSTEM)
		return 0;
	if (event->kernel && event->user)
		return (double)(use.total ? use.total : yield->time.enabled);
	return use.user ? (double)(event->user ? use.user : use.total - use.user) : 0;
}

// The machine's busy time, less the part of those samples that were left out.
static double busy_time_recorded(const struct op_stretch *stretch)
{
	// A starved virtual machine loses ticks, and its busy time with them.
	double passed = (double)(stretch->end - stretch->start) * stretch->cpu_count;
	if ((double)stretch->load.total * OP_MILLISECOND < LEAST_LOAD_TOLD * passed)
		return 0;
	uint64_t at_work =
		stretch->samples + ticks_left_out(stretch) - stretch->tallies[OP_SKIPPED_IDLE];
	return stretch->load.busy >= LEAST_BUSY_MILLISECONDS && at_work ?
		       (double)stretch->load.busy * OP_MILLISECOND * (double)stretch->samples /
			       (double)at_work :
		       0;
}

// The time in which the event's cycles passed, or would have with a counter all along.
static double time_of_cycles(const struct op_event *event, const struct op_stretch *stretch,
			     const struct op_yield *yield)
{
	if (!yield->time.counted || !yield->time.running)
		return 0;
	if (!event->kernel || !event->user)
		return time_at_work(event, stretch, yield);
	return stretch->scope == OP_SCOPE_SYSTEM ? busy_time_recorded(stretch) :
						   (double)yield->time.enabled;
}

static bool becomes_time(const struct op_profile *profile, size_t index)
{
	const struct op_event *event = &profile->events.items[index].event;
	if (event->kind != OP_EVENT_CYCLES)
		return event->kind == OP_EVENT_TIMER || op_event_is_timed(event);
	OP_VECTOR_FOR_EACH(stretch, &profile->recordings.stretches) {
		const struct op_yield *yield = &stretch->yields.items[index];
		if ((yield->recorded.count || !stretch->end) &&
		    time_of_cycles(event, stretch, yield) <= 0)
			return false;
	}
	return true;
}

// The timer's clock runs on while it is throttled, so the time that gave no ticks is known.
static double factor_for_throttling(const struct reckoning *of)
{
	const struct op_stretch *stretch = of->stretch;
	double sampled = (double)of->yield->recorded.weight * of->for_loss;
	if (of->event->kind != OP_EVENT_TIMER || !stretch->tallies[OP_THROTTLES] || sampled <= 0)
		return 1;
	double ticked =
		sampled + (double)ticks_left_out(stretch) * (double)of->event->count * of->for_loss;
	double passed = stretch->scope == OP_SCOPE_SYSTEM && of->event->kernel && of->event->user ?
				(double)of->yield->time.running :
				time_at_work(of->event, stretch, of->yield);
	double most = 1 + (double)stretch->tallies[OP_THROTTLES] * LONGEST_THROTTLE / sampled;
	return fmax(1, fmin(passed / ticked, most));
}

static struct reckoning reckon(const struct op_profile_event *each,
			       const struct op_stretch *stretch, const struct op_yield *yield)
{
	const struct op_event *event = &each->event;
	struct reckoning of = { event, stretch, yield, 1, 1, 1, 1, 0 };
	if (op_event_is_timed(event))
		return of;
	uint64_t arrived = stretch->samples + ticks_left_out(stretch);
	if (arrived)
		of.for_loss += (double)op_lost_samples(stretch->tallies) / (double)arrived;
	struct op_profile_event here = { .event.kind = event->kind, .time = yield->time };
	if (op_was_multiplexed(&here) && yield->time.running)
		of.for_turns /= op_share_of_time(&here);
	of.for_throttling = factor_for_throttling(&of);

	// A throttled counter stands still, which makes each of its cycles count for more time.
	double counted = (double)yield->time.counted * of.for_turns;
	// An idle CPU is not always halted, so only the samples tell the cycles of a machine's
	// work.
	double cycles = stretch->scope == OP_SCOPE_SYSTEM ?
				(double)yield->recorded.weight * of.for_loss * of.for_turns :
				counted;
	if (event->kind == OP_EVENT_CYCLES && each->measure.is_time && cycles > 0)
		of.per_event = time_of_cycles(event, stretch, yield) / cycles;
	// The events' own times come a second apart, so those of a part are not its samples'.
	if (stretch->cpu_use.total && !stretch->tallies[OP_SKIPPED_FILTERED] &&
	    !stretch->tallies[OP_SKIPPED_OUTSIDE])
		of.whole = each->measure.is_time ? time_at_work(event, stretch, yield) : counted;
	return of;
}

static double scale_of(const struct reckoning *of)
{
	return of->for_loss * of->for_turns * of->for_throttling * of->per_event;
}

static void add_to_measure(struct op_measure *measure, const struct reckoning *of)
{
	const struct op_stretch *stretch = of->stretch;
	double weight = (double)of->yield->recorded.weight, plain = weight * of->per_event,
	       sampled = weight * scale_of(of);
	measure->runs += stretch->is_run;
	measure->samples += of->yield->recorded.count;
	measure->left_out += of->event->kind == OP_EVENT_TIMER ?
				     ticks_left_out(stretch) :
				     stretch->tallies[OP_SKIPPED_FILTERED];
	measure->sampled += sampled;
	measure->for_loss += plain * (of->for_loss - 1);
	measure->for_turns += plain * of->for_loss * (of->for_turns - 1);
	measure->for_throttling += sampled - sampled / of->for_throttling;
	if (of->event->kind == OP_EVENT_OFF_CPU)
		measure->weighted += (double)stretch->tallies[OP_WEIGHTED_WAITING] * OP_MICROSECOND;
	measure->whole += of->whole;
	measure->lacks_whole |= of->whole <= 0;
	if (of->event->kind == OP_EVENT_CYCLES && measure->is_time)
		measure->cycles += sampled / of->per_event;
}

static void warn_of_limits(const struct op_profile *profile, const struct op_profile_event *each,
			   const struct op_notices *notices)
{
	const struct op_event *event = &each->event;
	if (event->kind == OP_EVENT_CYCLES && !each->measure.is_time)
		op_notify(notices,
			  "note: %s is given in cycles, as the session does not tell how long they "
			  "took, and the CPU's nominal speed may be far off. For seconds, record "
			  "the event " OP_TIMER_NAME ".",
			  event->name);
	// The driver varies each interval.
	if (event->kind == OP_EVENT_TIMER &&
	    (event->count + ROUND_SLACK) % ROUND_PERIOD <= 2 * ROUND_SLACK &&
	    !event->count_is_default &&
	    op_starts_with(profile->circumstances.newest.source, "perf"))
		op_notify(notices,
			  "warning: a period of %" PRIu64
			  " ns locks step with work that is tied to the clock, and the margins do "
			  "not allow for that. operf's default does not.",
			  event->count);
	if (!each->measure.is_time && event->kind != OP_EVENT_SOFTWARE &&
	    profile->circumstances.tallies[OP_THROTTLES])
		op_notify(notices,
			  "warning: a throttled counter does not count, so the estimates of %s may "
			  "be too low.",
			  event->name);
}

static struct op_error *measure_event(struct op_profile *profile, size_t index, double *scales)
{
	struct op_profile_event *each = &profile->events.items[index];
	each->measure = (struct op_measure){ .is_time = becomes_time(profile, index) };
	OP_VECTOR_FOR_EACH(stretch, &profile->recordings.stretches) {
		struct reckoning of = reckon(each, stretch, &stretch->yields.items[index]);
		*scales++ = scale_of(&of);
		if (!of.yield->recorded.count && !of.yield->time.enabled)
			continue;
		stretch->is_measured = true;
		add_to_measure(&each->measure, &of);
	}
	if (each->event.count || !each->measure.samples)
		return NULL;
	return op_error_advise(op_error_new(ENODATA,
					    "the session does not tell how far apart the samples "
					    "of %s were",
					    each->event.name),
			       "Leave out --seconds. In the original OProfile's timer mode, a "
			       "sample is one tick of its kernel: 1/CONFIG_HZ seconds.");
}

// The original's files have no accounts. Those that the spec passed over are not even read.
static void count_original_samples(struct op_profile *profile)
{
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		if (group->key.run)
			continue;
		struct op_yield *yield =
			&profile->recordings.stretches.items[0].yields.items[group->key.event];
		yield->recorded.count += group->amount.count;
		yield->recorded.weight += group->amount.weight;
	}
}

static struct op_error *scale_groups(const struct op_profile *profile, struct op_groups *groups,
				     const struct scales *scales)
{
	const struct op_recordings *recordings = &profile->recordings;
	// By event. Where a sample is worth little, rounding each group alike would add up.
	OP_SCOPED(scales) left_over = { 0 };
	OP_TRY_ALLOC(scales_extend(&left_over, profile->events.count));
	OP_VECTOR_FOR_EACH(group, groups) {
		size_t at = group->key.event * recordings->stretches.count +
			    recordings->pieces.items[group->key.run].stretch;
		double *carry = &left_over.items[group->key.event],
		       exact = fmin((double)group->amount.weight * scales->items[at] + *carry,
				    (double)INT64_MAX);
		group->estimate = (uint64_t)fmax(0, round(exact));
		*carry = exact - (double)group->estimate;
	}
	return NULL;
}

struct op_error *op_profile_estimate(struct op_profile *profile, const struct op_notices *notices)
{
	size_t stretches = profile->recordings.stretches.count;
	OP_SCOPED(scales) scales = { 0 }; // By event and stretch.
	OP_TRY_ALLOC(scales_extend(&scales, profile->events.count * stretches));
	if (profile->circumstances.original_files)
		count_original_samples(profile);
	for (size_t i = 0; i < profile->events.count; i++) {
		OP_TRY(measure_event(profile, i, scales.items + i * stretches));
		if (profile->events.items[i].measure.samples)
			warn_of_limits(profile, &profile->events.items[i], notices);
	}
	OP_TRY(scale_groups(profile, &profile->groups, &scales));
	return scale_groups(profile, &profile->arcs, &scales);
}

double op_worth_of_sample(const struct op_profile_event *event)
{
	const struct op_measure *measure = &event->measure;
	return op_estimate_unit(event) * (measure->samples ?
						  measure->sampled / (double)measure->samples :
						  (double)event->event.count);
}

// Agresti and Coull's two more of each kind keep it above 0 for a row with few samples, or all.
double op_variance_of_count(const struct op_profile_event *event, uint64_t count)
{
	double in = (double)count + 2,
	       all = (double)(event->measure.samples + event->measure.left_out) + 4;
	// Recursion counts a sample several times in an arc.
	return in + 2 > all ? in : in * (all - in) / all;
}

struct op_estimate op_estimate_of(const struct op_profile_event *event, uint64_t count,
				  uint64_t estimate)
{
	double value = (double)estimate * op_estimate_unit(event);
	// How many stacks the weighted waits rest on is not kept, nor which rows have them. So as
	// much of a row is in doubt as may be theirs.
	if (op_event_is_timed(&event->event))
		return (struct op_estimate){ value,
					     fmin(value, event->measure.weighted / OP_SECOND) };
	double worth = count ? value / (double)count : op_worth_of_sample(event);
	return (struct op_estimate){ value, OP_NORMAL_95 * worth *
						    sqrt(op_variance_of_count(event, count)) };
}
