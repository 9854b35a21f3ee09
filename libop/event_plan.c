#include "libop/event_plan.h"

#include <inttypes.h>
#include <sys/random.h>

#include "libutil/clock.h"

#define DEFAULT_PERIOD (500 * OP_MICROSECOND)
// Just under 10 kHz, and not round.
#define SHORTEST_STAND_IN_PERIOD UINT64_C(101111)
#define ASSUMED_KHZ 2000000
// What a sample costs the machine, kernel and recorder together, in a virtual machine.
#define FLAT_SAMPLE_COST (8 * OP_MICROSECOND)
#define STACK_SAMPLE_COST (15 * OP_MICROSECOND)
#define COSTLY_SHARE 0.05

static double cycles_per_nanosecond(uint64_t cpu_khz)
{
	return (double)(cpu_khz ? cpu_khz : ASSUMED_KHZ) / 1e6;
}

uint64_t op_draw_count(uint64_t count)
{
	uint32_t random;
	if (getrandom(&random, sizeof(random), GRND_NONBLOCK) != sizeof(random))
		random = op_now(CLOCK_MONOTONIC);
	// At least 1% off, so that samples drift through a round cycle within a hundred turns.
	uint64_t shift = count / 100 + (random >> 1) % (count / 50 + 1);
	return (random & 1 ? count + shift : count - shift) | 1;
}

static struct op_event plan_event(const struct op_event_spec *spec, const struct op_abilities *can)
{
	bool stands_in = spec->kind == OP_EVENT_CYCLES && !can->has_counters;
	struct op_event event = {
		.kind = stands_in ? OP_EVENT_TIMER : spec->kind,
		.count = spec->count,
		.count_is_default = !spec->count,
		.kernel = spec->kernel && can->may_sample_kernel,
		.user = spec->user,
	};
	bool is_timer = event.kind == OP_EVENT_TIMER;
	snprintf(event.name, sizeof(event.name), "%s", is_timer ? OP_TIMER_NAME : spec->name);
	snprintf(event.description, sizeof(event.description), "%s%s",
		 op_event_description(event.kind),
		 !event.kernel ? ", in user mode only" :
		 !event.user   ? ", in the kernel only" :
				 "");
	snprintf(event.stands_in_for, sizeof(event.stands_in_for), "%s",
		 stands_in ? spec->name : "");
	event.unit_mask = is_timer ? 0 : spec->unit_mask;

	double speed = cycles_per_nanosecond(can->cpu_khz);
	if (event.count_is_default) {
		event.count = op_draw_count(is_timer ? DEFAULT_PERIOD :
						       (uint64_t)(DEFAULT_PERIOD * speed));
	} else if (stands_in) {
		uint64_t period = (uint64_t)((double)spec->count / speed);
		event.count = OP_MAX(period, SHORTEST_STAND_IN_PERIOD);
	}
	return event;
}

struct op_error *op_plan_events(const struct op_event_specs *specs, const struct op_abilities *can,
				struct op_events *ret)
{
	const struct op_event_spec default_spec = {
		.name = OP_CYCLES_NAME, .kind = OP_EVENT_CYCLES, .kernel = true, .user = true
	};
	ret->count = OP_MAX(specs->count, 1);
	for (size_t i = 0; i < ret->count; i++) {
		const struct op_event_spec *spec = specs->count ? &specs->items[i] : &default_spec;
		ret->items[i] = plan_event(spec, can);
		if (!ret->items[i].kernel && !ret->items[i].user)
			return op_error_advise(op_error_new(EACCES,
							    "the event %s asks only for kernel "
							    "samples, which this user may not take",
							    spec->name),
					       "Run as root, or allow them with: sysctl "
					       "kernel.perf_event_paranoid=1");
		for (size_t j = 0; j < i; j++)
			if (op_event_same(&ret->items[i], &ret->items[j]))
				return op_error_advise(
					op_error_new(EINVAL,
						     "on this machine, %s and %s come down to the "
						     "same event, %s",
						     specs->items[j].name, spec->name,
						     ret->items[i].name),
					"Give only one of them.");
	}
	return NULL;
}

double op_event_rate(const struct op_event *event, uint64_t cpu_khz)
{
	double per_nanosecond = event->kind == OP_EVENT_TIMER ? 1 : cycles_per_nanosecond(cpu_khz);
	return per_nanosecond * OP_SECOND / (double)event->count;
}

double op_events_rate(const struct op_events *events, uint64_t cpu_khz)
{
	double rate = 0;
	for (size_t i = 0; i < events->count; i++)
		rate += op_event_rate(&events->items[i], cpu_khz);
	return rate;
}

void op_announce_events(const struct op_events *events, const char *source, uint64_t cpu_khz,
			bool with_stacks, const struct op_notices *notices)
{
	OP_SCOPED(op_buffer) stand_ins = { 0 };
	for (const struct op_event *event = events->items; event < events->items + events->count;
	     event++) {
		double rate = op_event_rate(event, cpu_khz);
		double share =
			rate * op_seconds(with_stacks ? STACK_SAMPLE_COST : FLAT_SAMPLE_COST);
		if (*event->stands_in_for)
			op_buffer_printf(&stand_ins, "%s %s (every %" PRIu64 " ns, %.0f Hz)",
					 stand_ins.size ? " and" : "", event->stands_in_for,
					 event->count, rate);
		else if (share > COSTLY_SHARE)
			op_notify(notices,
				  "warning: %s:%" PRIu64
				  " takes %.0f samples a second, which will cost about %.0f%% of "
				  "each busy CPU; a larger count costs less",
				  event->name, event->count, rate, share * 100);
	}
	if (stand_ins.size)
		op_notify(notices,
			  "no hardware counters: using %s with the " OP_TIMER_NAME
			  " timer in place of%s",
			  source, op_buffer_text(&stand_ins));
}
