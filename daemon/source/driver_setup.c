#include "daemon/source/driver_setup.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "daemon/source/driver_module.h"
#include "kernel/stream.h"
#include "libop/event_plan.h"
#include "libutil/file.h"

_Static_assert(OPROFILE_COUNTERS == OP_MAX_EVENTS, "each event needs a counter");
_Static_assert(OPROFILE_MOST_STACK_BYTES == OP_MOST_STACK_BYTES, "the settings have this limit");

// How long the recorder may be kept off its CPU, even if each sample has a full stack copy.
#define WANTED_SECONDS 0.05
#define LEAST_BUFFER (256 * OP_KIB)
#define MOST_BUFFER (32 * OP_MIB)

enum counter_file {
	ENABLED,
	TYPE,
	EVENT,
	COUNT,
	UNIT_MASK,
	EXTRA,
	KERNEL,
	USER,
	COUNTER_FILES
};

struct counter_path {
	char text[32];
};

static struct counter_path counter_path(size_t counter, enum counter_file file)
{
	static const char *const names[] = { "enabled",	  "type",  "event",  "count",
					     "unit_mask", "extra", "kernel", "user" };
	struct counter_path path;
	snprintf(path.text, sizeof(path.text), "%zu/%s", counter, names[file]);
	return path;
}

static struct op_error *adopt_counter(size_t counter, struct op_event_specs *specs)
{
	uint64_t values[COUNTER_FILES];
	for (enum counter_file file = 0; file < COUNTER_FILES; file++)
		OP_TRY(op_driver_get(counter_path(counter, file).text, &values[file]));
	if (!values[ENABLED])
		return NULL;
	if (values[TYPE] > PERF_TYPE_SOFTWARE || values[EVENT] || values[EXTRA])
		return op_error_advise(
			op_error_new(EBUSY,
				     "the driver is already sampling, and its counter %zu has an "
				     "event that oprofiled has no name for",
				     counter),
			"End that run with: echo 0 >" OP_DRIVER_DIR "/enable");
	bool is_timer = values[TYPE] == PERF_TYPE_SOFTWARE;
	struct op_event_spec *spec = &specs->items[specs->count++];
	*spec = (struct op_event_spec){ .kind = is_timer ? OP_EVENT_TIMER : OP_EVENT_CYCLES,
					.count = values[COUNT],
					.kernel = values[KERNEL],
					.user = values[USER] };
	snprintf(spec->name, sizeof(spec->name), "%s", is_timer ? OP_TIMER_NAME : OP_CYCLES_NAME);
	return NULL;
}

static struct op_error *adopt_run(struct op_recording *recording, struct op_event_specs *specs,
				  struct op_driver_setup *setup)
{
	uint64_t depth, stack_bytes;
	OP_TRY(op_driver_get("backtrace_depth", &depth));
	OP_TRY(op_driver_get("stack_bytes", &stack_bytes));
	recording->callers = depth;
	recording->stack_bytes = depth ? stack_bytes : 0;
	specs->count = 0;
	for (size_t counter = 0; counter < OPROFILE_COUNTERS; counter++) {
		setup->event_of_counter[counter] = specs->count;
		OP_TRY(adopt_counter(counter, specs));
	}
	return NULL;
}

static struct op_error *find_whether_by_nmi(struct op_recording *recording)
{
	uint64_t counters, timers;
	OP_TRY(op_driver_get("counters_by_nmi", &counters));
	OP_TRY(op_driver_get("timer_by_nmi", &timers));
	recording->by_nmi = true;
	for (size_t i = 0; i < recording->events.count; i++) {
		bool is_timer = recording->events.items[i].kind == OP_EVENT_TIMER;
		recording->by_nmi &= is_timer ? timers : counters;
		timers &= !is_timer; // An NMI timer serves only the first.
	}
	return NULL;
}

struct op_error *op_driver_plan(const struct op_settings *settings, struct op_recording *recording,
				struct op_driver_setup *ret)
{
	uint64_t reader, is_enabled;
	OP_TRY(op_driver_get("reader", &reader));
	OP_TRY(op_driver_get("enable", &is_enabled));
	// Our own last recording goes on until this one starts.
	if (reader && reader != (uint64_t)getpid())
		return op_error_advise(
			op_error_new(EBUSY,
				     "the driver takes one reader, and process %" PRIu64 " is it",
				     reader),
			"End that process, or use perf_event, with: opcontrol --source=perf");
	*ret = (struct op_driver_setup){ settings->buffer_size, settings->buffer_watershed,
					 settings->cpu_buffer_size,
					 .adopts_run = is_enabled && !reader };
	for (size_t counter = 0; counter < OPROFILE_COUNTERS; counter++)
		ret->event_of_counter[counter] = counter;
	struct op_event_specs specs = settings->events;
	if (ret->adopts_run)
		OP_TRY(adopt_run(recording, &specs, ret));

	char type[32];
	op_read_line(OP_DRIVER_DIR "/cpu_type", type, sizeof(type));
	struct op_abilities can = { .has_counters = strcmp(type, "timer") != 0,
				    .may_sample_kernel = true,
				    .cpu_khz = recording->host.cpu_khz };
	OP_TRY(op_plan_events(&specs, &can, &recording->events));
	return find_whether_by_nmi(recording);
}

static struct op_error *set_counter(size_t counter, const struct op_event *event)
{
	// The timer and cycles are both event 0 of their type.
	const uint64_t values[COUNTER_FILES] = {
		[ENABLED] = 1,
		[TYPE] = event->kind == OP_EVENT_TIMER ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
		[COUNT] = event->count,
		[KERNEL] = event->kernel,
		[USER] = event->user,
	};
	for (enum counter_file file = 0; file < COUNTER_FILES; file++)
		OP_TRY(op_driver_set(counter_path(counter, file).text, values[file]));
	return NULL;
}

static uint64_t default_cpu_buffer_size(const struct op_recording *recording)
{
	double needed = op_events_rate(&recording->events, recording->host.cpu_khz) *
			WANTED_SECONDS * (recording->stack_bytes + OPROFILE_STACK_SAMPLE_BYTES);
	uint64_t bytes = (uint64_t)OP_MIN(OP_MAX(needed, LEAST_BUFFER), MOST_BUFFER);
	return bytes /
	       (recording->callers ? OPROFILE_STACK_SAMPLE_BYTES : OPROFILE_FLAT_SAMPLE_BYTES);
}

static struct op_error *set_buffers(const struct op_driver_setup *setup,
				    const struct op_recording *recording)
{
	uint64_t size;
	if (setup->buffer_size)
		OP_TRY(op_error_advise(op_driver_set("buffer_size", setup->buffer_size),
				       "Give --buffer-size from 512 to 134217728 words."));
	OP_TRY(op_driver_get("buffer_size", &size));
	if (setup->buffer_watershed >= size)
		return op_error_advise(op_error_new(EINVAL,
						    "the buffer watershed, %" PRIu64
						    ", is not below the buffer size, %" PRIu64,
						    setup->buffer_watershed, size),
				       "Give a smaller --buffer-watershed, or 0 for the default.");
	OP_TRY(op_driver_set("buffer_watershed",
			     setup->buffer_watershed ? setup->buffer_watershed : size / 4));
	return op_error_advise(
		op_driver_set("cpu_buffer_size", setup->cpu_buffer_size ?
							 setup->cpu_buffer_size :
							 default_cpu_buffer_size(recording)),
		"Give --cpu-buffer-size from 16 to 2097152 samples, or 0 for the "
		"default.");
}

static struct op_error *write_setup(const struct op_driver_setup *setup,
				    const struct op_recording *recording)
{
	for (size_t counter = 0; counter < OPROFILE_COUNTERS; counter++)
		OP_TRY(counter < recording->events.count ?
			       set_counter(counter, &recording->events.items[counter]) :
			       op_driver_set(counter_path(counter, ENABLED).text, 0));
	OP_TRY(op_driver_set("backtrace_depth", recording->callers));
	if (recording->callers)
		OP_TRY(op_driver_set("stack_bytes", recording->stack_bytes));
	return set_buffers(setup, recording);
}

struct op_error *op_driver_begin(const struct op_driver_setup *setup,
				 const struct op_recording *recording)
{
	if (setup->adopts_run)
		return NULL;
	OP_TRY(op_error_advise(write_setup(setup, recording),
			       "Something else has started it. Try again."));
	struct op_error *err = op_driver_set("enable", 1);
	if (err && err->code == ENOMEM)
		return op_error_advise(err, "Give a smaller --cpu-buffer-size.");
	return op_error_advise(err, "`dmesg` may say why. Try the event " OP_TIMER_NAME
				    ", or perf_event, with: opcontrol --source=perf");
}
