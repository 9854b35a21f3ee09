#include "libop/events/rate.h"

#include <inttypes.h>
#include <sys/random.h>

#include "libutil/clock.h"

// Just off 500 µs is not enough. In the few milliseconds that a task runs at a time, its samples
// must already spread over a cycle of 1 ms, and with this period, 13 of them do.
#define DEFAULT_PERIOD (464 * OP_MICROSECOND)
// Just under 10 kHz, and not round.
#define SHORTEST_CHOSEN_PERIOD UINT64_C(101111)
#define ASSUMED_KHZ 2000000
// What a sample costs the machine, kernel and recorder together, in a virtual machine.
#define FLAT_SAMPLE_COST (8 * OP_MICROSECOND)
#define STACK_SAMPLE_COST (15 * OP_MICROSECOND)
#define COSTLY_SHARE 0.05
#define UNSUSTAINABLE_SHARE 0.5
// For an event of unknown rate: the most that is planned for, and the rate of a rare one.
#define MOST_GUESSED_RATE 10000
#define RARE_PER_CYCLE 0.02

static double cycles_per_nanosecond(uint64_t cpu_khz)
{
	return (double)(cpu_khz ? cpu_khz : ASSUMED_KHZ) / 1e6;
}

static double guess_per_cycle(const struct op_event *event)
{
	static const char *const signs_of_rarity[] = { "MISS", "MISP",	 "MIS_PRED", "REFILL",
						       "WALK", "ASSIST", "CLEAR",    "LINES",
						       "L2",   "L3",	 "LLC",	     "TLB",
						       "EXC_" };
	for (size_t i = 0; i < OP_COUNT(signs_of_rarity); i++)
		if (strcasestr(event->name, signs_of_rarity[i]) ||
		    strcasestr(event->mask_description, signs_of_rarity[i]))
			return RARE_PER_CYCLE;
	return 1;
}

static double per_nanosecond(const struct op_event *event, uint64_t cpu_khz)
{
	if (event->kind == OP_EVENT_TIMER)
		return 1;
	double per_cycle = event->kind == OP_EVENT_CYCLES ? 1 : event->per_cycle;
	return (per_cycle ? per_cycle : guess_per_cycle(event)) * cycles_per_nanosecond(cpu_khz);
}

double op_event_rate(const struct op_event *event, uint64_t cpu_khz)
{
	double rate = per_nanosecond(event, cpu_khz) * OP_SECOND / (double)event->count;
	return op_event_is_steady(event) || event->per_cycle ? rate :
							       OP_MIN(rate, MOST_GUESSED_RATE);
}

double op_events_rate(const struct op_events *events, uint64_t cpu_khz)
{
	double rate = 0;
	for (size_t i = 0; i < events->count; i++)
		rate += op_event_rate(&events->items[i], cpu_khz);
	return rate;
}

uint64_t op_draw_count(uint64_t count)
{
	uint32_t random;
	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) != sizeof(random))
		random = op_now(CLOCK_MONOTONIC);
	// Any further from the default, and 13 or 15 periods would make whole milliseconds.
	uint64_t shift = (random >> 1) % (count / 250 + 1);
	return (random & 1 ? count + shift : count - shift) | 1;
}

static double sample_cost(const struct op_abilities *can)
{
	return op_seconds(can->use == OP_TO_SAMPLE_STACKS ? STACK_SAMPLE_COST : FLAT_SAMPLE_COST);
}

// 0 if there is none. The kernel does not hold back software events.
static double throttled_above(const struct op_event *event, const struct op_abilities *can)
{
	return (double)(event->kind == OP_EVENT_TIMER	 ? can->most_timer_rate :
			event->kind == OP_EVENT_SOFTWARE ? 0 :
							   can->most_counter_rate);
}

// The count that takes a sample every `period`, or stays a tenth clear of the kernel's limit.
static uint64_t count_for(const struct op_event *event, uint64_t period,
			  const struct op_abilities *can)
{
	double limit = throttled_above(event, can), shortest = limit ? 1.1 * OP_SECOND / limit : 0;
	return (uint64_t)(OP_MAX((double)period, shortest) * per_nanosecond(event, can->cpu_khz));
}

static bool is_too_low(const struct op_event *event, const struct op_abilities *can)
{
	if (event->count < op_event_least_count(event->kind))
		return true;
	// A guess is no reason to overrule the user. If it is too low, throttling is reported.
	if (event->kind == OP_EVENT_SOFTWARE || (!op_event_is_steady(event) && !event->per_cycle))
		return false;
	double rate = op_event_rate(event, can->cpu_khz), limit = throttled_above(event, can);
	return (limit && rate > limit) ||
	       (event->kind != OP_EVENT_TIMER && rate * sample_cost(can) > UNSUSTAINABLE_SHARE);
}

void op_set_count(struct op_event *event, const struct op_event_spec *spec,
		  const struct op_abilities *can)
{
	uint64_t least = op_event_least_count(event->kind);
	uint64_t sustainable = count_for(event, SHORTEST_CHOSEN_PERIOD, can) | 1;
	event->count = spec->count;
	event->count_is_default = !spec->count;
	if (event->count_is_default) {
		event->count = op_draw_count(count_for(event, DEFAULT_PERIOD, can));
		event->count = OP_MAX(event->count, least);
	} else if (*event->stands_in_for) {
		event->count =
			(uint64_t)((double)spec->count / cycles_per_nanosecond(can->cpu_khz));
		event->count = OP_MAX(event->count, sustainable);
	} else if (is_too_low(event, can)) {
		event->count = OP_MAX(sustainable, least);
	}
}

void op_announce_count(const struct op_event *event, const struct op_event_spec *spec,
		       const struct op_abilities *can, const struct op_notices *notices)
{
	double rate = op_event_rate(event, can->cpu_khz), share = rate * sample_cost(can);
	if (*event->stands_in_for)
		return;
	if (spec->count && spec->count != event->count)
		op_notify(notices,
			  "%s:%" PRIu64 " would take more samples than can be sustained: raising "
			  "the count to %" PRIu64
			  ". Each sample stands for that many %s, so totals stay true",
			  spec->name, spec->count, event->count, op_event_unit(event->kind));
	else if (share > COSTLY_SHARE && op_event_is_steady(event))
		op_notify(notices,
			  "warning: %s:%" PRIu64
			  " takes %.0f samples a second, which will cost about %.0f%% of "
			  "each busy CPU; a larger count costs less",
			  event->name, event->count, rate, share * 100);
}
