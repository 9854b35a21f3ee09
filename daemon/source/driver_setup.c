#include "daemon/source/driver_setup.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "daemon/source/driver_module.h"
#include "daemon/source/perf_probe.h"
#include "daemon/source/source.h"
#include "kernel/stream.h"
#include "libop/events/rate.h"
#include "libutil/file.h"

_Static_assert(OPROFILE_COUNTERS == OP_MAX_EVENTS, "each event needs a counter");
_Static_assert(OPROFILE_MOST_STACK_BYTES == OP_MOST_STACK_BYTES, "the settings have this limit");

// How long the recorder may be kept off its CPU, even if each sample has a full stack copy.
#define WANTED_SECONDS 0.05
#define SWITCH_STACK_RATE 4000 // Of two threads that take turns as fast as they can.
#define LEAST_BUFFER (256 * OP_KIB)
#define MOST_BUFFER (32 * OP_MIB)

enum counter_file {
	ENABLED,
	TYPE,
	EVENT,
	COUNT,
	UNIT_MASK,
	EXTRA,
	CONFIG1,
	PRECISE,
	KERNEL,
	USER,
	COUNTER_FILES
};

struct counter_path {
	char text[32];
};

static struct counter_path counter_path(size_t counter, enum counter_file file)
{
	static const char *const names[] = { "enabled", "type",	   "event",   "count",	"unit_mask",
					     "extra",	"config1", "precise", "kernel", "user" };
	struct counter_path path;
	snprintf(path.text, sizeof(path.text), "%zu/%s", counter, names[file]);
	return path;
}

static struct op_event event_of_files(const uint64_t values[COUNTER_FILES])
{
	struct op_event event = { .count = values[COUNT],
				  .kernel = values[KERNEL],
				  .user = values[USER] };
	const struct op_portable *portable =
		op_portable_numbered(values[TYPE], values[EVENT] | values[EXTRA]);
	if (portable) {
		event.kind = portable->kind;
		snprintf(event.name, sizeof(event.name), "%s", op_portable_name(portable).text);
	} else if (values[TYPE] == PERF_TYPE_RAW) {
		snprintf(event.name, sizeof(event.name), "r%" PRIx64,
			 op_raw_config_of((struct op_raw_parts){ values[EVENT], values[UNIT_MASK],
								 values[EXTRA] }));
	} else {
		snprintf(event.name, sizeof(event.name), "type%" PRIu64 "-config%#" PRIx64,
			 values[TYPE], values[EVENT] | values[EXTRA]);
	}
	snprintf(event.description, sizeof(event.description), "%s",
		 portable ? portable->description : "Set up in oprofilefs");
	return event;
}

static struct op_error *adopt_counter(size_t counter, struct op_events *events)
{
	uint64_t values[COUNTER_FILES];
	for (enum counter_file file = 0; file < COUNTER_FILES; file++)
		OP_TRY(op_driver_get(counter_path(counter, file).text, &values[file]));
	if (values[ENABLED])
		events->items[events->count++] = event_of_files(values);
	return NULL;
}

static struct op_error *adopt_run(struct op_recording *recording, struct op_driver_setup *setup)
{
	uint64_t depth, stack_bytes, off_cpu;
	OP_TRY(op_driver_get("off_cpu", &off_cpu));
	OP_TRY(op_driver_get("backtrace_depth", &depth));
	OP_TRY(op_driver_get("stack_bytes", &stack_bytes));
	recording->callers = depth;
	recording->stack_bytes = depth ? stack_bytes : 0;
	setup->stack_bytes = depth || off_cpu ? stack_bytes : 0;
	setup->off_cpu = off_cpu;
	for (size_t counter = 0; counter < OPROFILE_COUNTERS; counter++) {
		setup->event_of_counter[counter] = recording->events.count;
		OP_TRY(adopt_counter(counter, &recording->events));
	}
	return NULL;
}

// That run has settings of its own, which the files do not show.
struct op_error *op_driver_describe_boot(struct op_recording *recording)
{
	uint64_t values[COUNTER_FILES] = { [TYPE] = PERF_TYPE_SOFTWARE, [KERNEL] = 1, [USER] = 1 };
	char period[32];
	errno = EBADMSG;
	if (!op_read_line(OP_DRIVER_PARAMETERS "/boot_period", period, sizeof(period)) ||
	    !op_parse_u64(period, 10, &values[COUNT]))
		return op_error_errno("cannot read " OP_DRIVER_PARAMETERS "/boot_period");
	recording->events = (struct op_events){ { event_of_files(values) }, 1 };
	recording->callers = OP_ALL_CALLERS;
	recording->stack_bytes = OPROFILE_DEFAULT_STACK_BYTES;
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
		if (recording->events.items[i].kind == OP_EVENT_SOFTWARE)
			continue; // It fires in place, with interrupts off too.
		recording->by_nmi &= is_timer ? timers : counters;
		timers &= !is_timer; // An NMI timer serves only the first.
	}
	return NULL;
}

// The driver gives every CPU the same type and config.
static struct op_error *take_encoding(const struct op_event_setup *setup, struct op_encoding *ret)
{
	*ret = setup->encodings[0];
	bool is_uniform = !setup->is_partial;
	for (const struct op_encoding *other = setup->encodings + 1;
	     other < setup->encodings + setup->encoding_count; other++) {
		is_uniform &= other->type == ret->type &&
			      memcmp(other->config, ret->config, sizeof(ret->config)) == 0;
		ret->precise = OP_MIN(ret->precise, other->precise);
	}
	if (ret->type >= PERF_TYPE_MAX && ret->is_core)
		ret->type = PERF_TYPE_RAW;
	if (is_uniform && ret->type < PERF_TYPE_MAX && !ret->config[2])
		return NULL;
	return op_error_advise(op_error_new(EXDEV,
					    "the driver cannot sample %s, which is not an event "
					    "that all cores have alike",
					    setup->event.name),
			       "Use perf_event, with: opcontrol --source=perf");
}

static struct op_error *plan_events(const struct op_settings *settings,
				    struct op_recording *recording,
				    const struct op_notices *notices, struct op_driver_setup *ret)
{
	struct op_abilities can = op_perf_survey(op_use_of(recording));
	can.most_timer_rate = 0; // The driver has a timer of its own.
	can.may_use_kernel = true;
	struct op_event_setups setups;
	OP_TRY(op_plan_recording(recording, &settings->events, &can, &setups));
	for (size_t i = 0; i < setups.count; i++) {
		OP_TRY(take_encoding(&setups.items[i], &ret->encodings[i]));
		ret->event_of_counter[i] = i;
	}
	op_announce_plan(&settings->events, &setups, &can, notices);
	return NULL;
}

struct op_error *op_driver_plan(const struct op_settings *settings, struct op_recording *recording,
				const struct op_notices *notices, struct op_driver_setup *ret)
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
					 .adopts_run = is_enabled && !reader,
					 .off_cpu = settings->off_cpu };
	if (settings->callers || settings->off_cpu)
		ret->stack_bytes = op_settings_stack_bytes(settings);
	memset(ret->event_of_counter, OP_MAX_EVENTS, sizeof(ret->event_of_counter));
	OP_TRY(ret->adopts_run ? adopt_run(recording, ret) :
				 plan_events(settings, recording, notices, ret));
	return find_whether_by_nmi(recording);
}

static struct op_error *set_counter(size_t counter, const struct op_event *event,
				    const struct op_encoding *encoding)
{
	struct op_raw_parts parts = { .code = (uint32_t)encoding->config[0] };
	parts.extra = encoding->config[0] - parts.code;
	if (encoding->type == PERF_TYPE_RAW)
		parts = op_raw_parts_of(encoding->config[0], false);
	const uint64_t values[COUNTER_FILES] = {
		[ENABLED] = 1,
		[TYPE] = encoding->type,
		[EVENT] = parts.code,
		[UNIT_MASK] = parts.unit_mask,
		[EXTRA] = parts.extra,
		[CONFIG1] = encoding->config[1],
		[PRECISE] = encoding->precise,
		[COUNT] = event->count,
		[KERNEL] = event->kernel,
		[USER] = event->user,
	};
	for (enum counter_file file = 0; file < COUNTER_FILES; file++)
		OP_TRY(op_driver_set(counter_path(counter, file).text, values[file]));
	return NULL;
}

static uint64_t default_cpu_buffer_size(const struct op_driver_setup *setup,
					const struct op_recording *recording)
{
	double rate = op_events_rate(&recording->events, recording->host.cpu_khz) +
		      (setup->off_cpu ? SWITCH_STACK_RATE : 0);
	double needed = rate * WANTED_SECONDS * (setup->stack_bytes + OPROFILE_STACK_SAMPLE_BYTES);
	uint64_t bytes = (uint64_t)OP_MIN(OP_MAX(needed, LEAST_BUFFER), MOST_BUFFER);
	return bytes /
	       (setup->stack_bytes ? OPROFILE_STACK_SAMPLE_BYTES : OPROFILE_FLAT_SAMPLE_BYTES);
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
							 default_cpu_buffer_size(setup, recording)),
		"Give --cpu-buffer-size from 16 to 2097152 samples, or 0 for the "
		"default.");
}

static struct op_error *write_setup(const struct op_driver_setup *setup,
				    const struct op_recording *recording)
{
	for (size_t counter = 0; counter < OPROFILE_COUNTERS; counter++)
		OP_TRY(counter < recording->events.count ?
			       set_counter(counter, &recording->events.items[counter],
					   &setup->encodings[counter]) :
			       op_driver_set(counter_path(counter, ENABLED).text, 0));
	OP_TRY(op_driver_set("backtrace_depth", recording->callers));
	OP_TRY(op_driver_set("off_cpu", setup->off_cpu));
	if (setup->stack_bytes)
		OP_TRY(op_driver_set("stack_bytes", setup->stack_bytes));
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
