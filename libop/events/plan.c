#include "libop/events/plan.h"

#include <inttypes.h>

#include "libop/events/rate.h"

// 2 is an address with no skid. 3 would take a counter that only few events may use.
#define MOST_PRECISE 2
#define TRIAL_COUNT 1000003

struct planner {
	struct op_catalog *catalog;
	const struct op_abilities *can;
};

static int try_encoding(const struct op_event *event, struct op_encoding *encoding,
			const struct op_abilities *can)
{
	// A precise address is older than the stack that comes with it, and would get false
	// callers.
	encoding->precise = can->use == OP_TO_SAMPLE ? OP_MIN(encoding->precise, MOST_PRECISE) : 0;
	struct op_event trial = *event;
	trial.count = TRIAL_COUNT;
	int code;
	while ((code = can->try_event(can, &trial, encoding)) && encoding->precise)
		encoding->precise--;
	return code;
}

int op_try_setup(struct op_event_setup *setup, const struct op_abilities *can)
{
	size_t kept = 0;
	int code = 0;
	for (size_t i = 0; i < setup->encoding_count; i++) {
		code = try_encoding(&setup->event, &setup->encodings[i], can);
		if (!code)
			setup->encodings[kept++] = setup->encodings[i];
	}
	if (!kept)
		return code;
	setup->is_partial |= kept < setup->encoding_count;
	setup->encoding_count = kept;
	return 0;
}

bool op_try_name(struct op_catalog *catalog, const struct op_abilities *can, const char *name,
		 struct op_event_setup *ret)
{
	struct op_event_spec spec = { 0 };
	snprintf(spec.name, sizeof(spec.name), "%s", name);
	OP_AUTO(op_error) *err = op_catalog_resolve(catalog, &spec, ret);
	if (err || !can)
		return !err;
	ret->event.kernel = can->may_use_kernel;
	ret->event.user = true;
	return (can->may_use_kernel || !ret->is_kernel_only) && !op_try_setup(ret, can);
}

bool op_can_count(struct op_catalog *catalog, const struct op_abilities *can, const char *name)
{
	struct op_event_setup setup;
	return op_try_name(catalog, can, name, &setup);
}

static struct op_error *advise_working_events(const struct planner *planner, struct op_error *err)
{
	const char *usual = "cycles instructions branch-misses cache-misses " OP_TIMER_NAME
			    " page-faults context-switches cpu-migrations";
	OP_SCOPED(op_buffer) list = { 0 };
	for (struct op_word word; op_next_word(&usual, &word);)
		if (op_can_count(planner->catalog, planner->can, word.text))
			op_buffer_printf(&list, "%s%s", list.size ? ", " : "", word.text);
	return op_error_advise(err, "Among the events that work here: %s. ophelp lists them all.",
			       op_buffer_text(&list));
}

static bool opens_otherwise(struct op_event_setup setup, struct op_abilities can)
{
	setup.event.kernel = setup.event.user = true;
	return !op_try_setup(&setup, &can);
}

static struct op_error *explain_refusal(const struct planner *planner,
					const struct op_event_setup *setup, int code)
{
	const struct op_abilities *can = planner->can;
	const struct op_encoding *encoding = &setup->encodings[0];
	const char *name = setup->event.name;
	struct op_abilities counting = *can;
	counting.use = OP_TO_COUNT;
	if (encoding->is_shared && (!can->is_per_cpu || can->use != OP_TO_COUNT))
		return op_error_advise(op_error_new(code,
						    "%s is counted for a whole package, and not "
						    "for a task or an address",
						    name),
				       "Use: ocount --system-wide --events=%s", name);
	if (!(setup->event.kernel && setup->event.user) && opens_otherwise(*setup, *can))
		return op_error_advise(
			op_error_new(code, "%s cannot tell the kernel from user mode", name),
			"Set both modes to 1.");
	if (can->use != OP_TO_COUNT && opens_otherwise(*setup, counting))
		return op_error_advise(
			op_error_new(code, "%s can be counted here, but not sampled", name),
			"Count it with ocount, or sample " OP_TIMER_NAME ".");
	if (!encoding->is_core && !can->may_use_kernel)
		return op_error_advise(
			op_error_new(code, "%s needs the right to count in the kernel", name),
			"Run as root, or allow it with: sysctl kernel.perf_event_paranoid=1");
	const char *why = code == ENOENT || code == EOPNOTSUPP ?
				  "the kernel has no such event for this CPU" :
				  strerror(code);
	if (encoding->is_core && !op_can_count(planner->catalog, &counting, "cycles"))
		why = "it has no hardware counters, as is usual in a virtual machine";
	return advise_working_events(
		planner, op_error_new(code, "this machine cannot count %s: %s", name, why));
}

static struct op_error *set_modes(const struct planner *planner, const struct op_event_spec *spec,
				  struct op_event_setup *setup)
{
	struct op_event *event = &setup->event;
	event->kernel = spec->kernel && planner->can->may_use_kernel;
	event->user = spec->user;
	if (event->kernel || (event->user && !setup->is_kernel_only))
		return NULL;
	if (!spec->kernel)
		return op_error_advise(op_error_new(EINVAL,
						    "%s happens only in the kernel, and would "
						    "count nothing in user mode",
						    spec->name),
				       "Set its kernel field to 1.");
	return op_error_advise(
		op_error_new(EACCES, "the event %s %s, which this user may not watch", spec->name,
			     setup->is_kernel_only ? "happens only in the kernel" :
						     "asks only for the kernel"),
		"Run as root, or allow it with: sysctl kernel.perf_event_paranoid=1");
}

static struct op_error *open_event(const struct planner *planner, const struct op_event_spec *spec,
				   struct op_event_setup *setup, int *code)
{
	struct op_error *err = op_catalog_resolve(planner->catalog, spec, setup);
	if (err)
		return err->code == ENODEV ? advise_working_events(planner, err) : err;
	OP_TRY(set_modes(planner, spec, setup));
	*code = op_try_setup(setup, planner->can);
	return NULL;
}

static void describe_modes(struct op_event *event)
{
	size_t length = strlen(event->description);
	const char *modes = !event->kernel ? ", in user mode only" : ", in the kernel only";
	length -= length && event->description[length - 1] == '.';
	length = OP_MIN(length, sizeof(event->description) - strlen(modes) - 1);
	if (!event->kernel || !event->user)
		snprintf(event->description + length, sizeof(event->description) - length, "%s",
			 modes);
}

static struct op_error *plan_event(const struct planner *planner, const struct op_event_spec *spec,
				   struct op_event_setup *setup)
{
	int code = 0;
	OP_TRY(open_event(planner, spec, setup, &code));
	if (code && op_spec_means_cycles(spec)) {
		struct op_event_spec timer = { .name = OP_TIMER_NAME,
					       .kernel = spec->kernel,
					       .user = spec->user };
		OP_TRY(open_event(planner, &timer, setup, &code));
		snprintf(setup->event.stands_in_for, sizeof(setup->event.stands_in_for), "%s",
			 spec->name);
	}
	if (code)
		return explain_refusal(planner, setup, code);
	if (planner->can->use != OP_TO_COUNT)
		op_set_count(&setup->event, spec, planner->can);
	describe_modes(&setup->event);
	return NULL;
}

void op_announce_successor(const struct op_event_setup *setup, const struct op_notices *notices)
{
	if (strcasecmp(setup->successor, setup->event.name) == 0)
		op_notify(notices,
			  "that unit mask of %s is another CPU's: counting the whole event",
			  setup->event.name);
	else if (*setup->successor)
		op_notify(notices, "this CPU lacks the original's %s: counting %s, %s",
			  setup->event.name, setup->successor,
			  setup->successor_is_near ? "the nearest in meaning" :
						     "which means the same");
}

static void announce_event(const struct op_event_spec *spec, const struct op_event_setup *setup,
			   const struct op_abilities *can, const struct op_notices *notices)
{
	op_announce_successor(setup, notices);
	OP_SCOPED(op_buffer) kinds = { 0 };
	for (size_t i = 0; setup->is_partial && i < setup->encoding_count; i++)
		op_buffer_printf(&kinds, "%s%s", i ? " and " : "", setup->encodings[i].pmu);
	if (setup->is_partial)
		op_notify(notices,
			  "warning: %s is counted only on the %s cores, and misses what runs on "
			  "the others",
			  spec->name, op_buffer_text(&kinds));
	if (can->use != OP_TO_COUNT)
		op_announce_count(&setup->event, spec, can, notices);
	if (op_ignores_modes(&setup->event, can->use) && !(spec->kernel && spec->user))
		op_notify(
			notices,
			"warning: %s counts the time in both modes, as the kernel cannot part them",
			setup->event.name);
}

static void announce_stand_ins(const struct op_event_setups *setups, const struct op_abilities *can,
			       const struct op_notices *notices)
{
	OP_SCOPED(op_buffer) list = { 0 };
	for (size_t i = 0; i < setups->count; i++) {
		const struct op_event *event = &setups->items[i].event;
		if (*event->stands_in_for)
			op_buffer_printf(&list, "%s %s", list.size ? " and" : "",
					 event->stands_in_for);
		if (*event->stands_in_for && event->count)
			op_buffer_printf(&list, " (every %" PRIu64 " ns, %.0f Hz)", event->count,
					 op_event_rate(event, can->cpu_khz));
	}
	if (list.size && can->use == OP_TO_COUNT)
		op_notify(notices,
			  "no hardware counters: counting " OP_TIMER_NAME
			  ", the software clock in nanoseconds, in place of%s",
			  op_buffer_text(&list));
	else if (list.size)
		op_notify(notices,
			  "no hardware counters: using %s with the " OP_TIMER_NAME
			  " timer in place of%s",
			  can->source, op_buffer_text(&list));
}

static const struct op_event_spec *spec_at(const struct op_event_specs *specs, size_t index)
{
	static const struct op_event_spec usual = { .name = OP_CYCLES_NAME,
						    .kernel = true,
						    .user = true };
	return specs->count ? &specs->items[index] : &usual;
}

struct op_error *op_plan_events(const struct op_event_specs *specs, struct op_catalog *catalog,
				const struct op_abilities *can, struct op_event_setups *ret)
{
	ret->count = OP_MAX(specs->count, 1);
	for (size_t i = 0; i < ret->count; i++) {
		const struct op_event *event = &ret->items[i].event;
		OP_TRY(plan_event(&(struct planner){ catalog, can }, spec_at(specs, i),
				  &ret->items[i]));
		for (size_t j = 0; j < i; j++)
			if (op_event_same(event, &ret->items[j].event))
				return op_error_advise(
					op_error_new(EINVAL,
						     "on this machine, %s and %s come down to the "
						     "same event, %s",
						     specs->items[j].name, specs->items[i].name,
						     event->name),
					"Give only one of them.");
	}
	return NULL;
}

void op_announce_plan(const struct op_event_specs *specs, const struct op_event_setups *setups,
		      const struct op_abilities *can, const struct op_notices *notices)
{
	bool lacks_kernel = false;
	for (size_t i = 0; i < setups->count; i++)
		lacks_kernel |= spec_at(specs, i)->kernel && !setups->items[i].event.kernel &&
				!op_ignores_modes(&setups->items[i].event, can->use);
	if (lacks_kernel)
		op_notify(notices,
			  "no right to kernel %s user mode only; root, or "
			  "kernel.perf_event_paranoid=1, sees the kernel too",
			  can->use == OP_TO_COUNT ? "events: counting" : "samples: sampling");
	for (size_t i = 0; i < setups->count; i++)
		announce_event(spec_at(specs, i), &setups->items[i], can, notices);
	announce_stand_ins(setups, can, notices);
}

struct op_events op_events_of(const struct op_event_setups *setups)
{
	struct op_events events = { .count = setups->count };
	for (size_t i = 0; i < setups->count; i++)
		events.items[i] = setups->items[i].event;
	return events;
}
