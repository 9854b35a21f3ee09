#include "utils/count/gauges.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#include "daemon/source/live_host.h"
#include "daemon/source/live_tasks.h"
#include "daemon/source/perf_attr.h"
#include "daemon/source/perf_probe.h"
#include "libutil/file.h"

#define MOST_ATTACH_ROUNDS 8

// On a hybrid CPU, a thread's gauge has a tap on each CPU, as the encoding depends on the core.
struct tap {
	int fd;
	bool is_clock; // It only tells how long the thread ran on this CPU.
};
OP_DEFINE_VECTOR(taps, struct tap)

struct gauge {
	struct op_reading told;
	struct taps taps;
};
OP_DEFINE_VECTOR(gauge_list, struct gauge)

struct op_gauges {
	const struct op_count_target *target;
	struct op_u32s online;
	struct gauge_list list;
};

static void close_all(struct op_gauges *gauges)
{
	OP_VECTOR_FOR_EACH(gauge, &gauges->list) {
		OP_VECTOR_FOR_EACH(tap, &gauge->taps)
			op_close(&tap->fd);
		taps_release(&gauge->taps);
	}
	gauge_list_release(&gauges->list);
}

void op_gauges_free(struct op_gauges *gauges)
{
	if (!gauges)
		return;
	close_all(gauges);
	op_u32s_release(&gauges->online);
	free(gauges);
}

static struct op_error *add_tap(struct op_gauges *gauges, const struct op_event *event,
				const struct op_encoding *encoding, pid_t tid, int cpu)
{
	enum op_count_mode mode = gauges->target->mode;
	struct perf_event_attr attr = op_perf_counter_attr(event, encoding, op_scope_of_mode(mode));
	attr.inherit &= mode != OP_COUNT_THREADS;
	OP_AUTO_FD int fd = op_perf_open(&attr, tid, cpu);
	if (fd < 0) // A thread may end at any time.
		return errno == ESRCH ? NULL : op_perf_explain(event->name, tid);
	struct tap tap = { fd,
			   attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY };
	OP_TRY_ALLOC(taps_push(&gauges->list.items[gauges->list.count - 1].taps, tap));
	op_take_fd(&fd);
	return NULL;
}

static struct op_error *tap_thread(struct op_gauges *gauges, const struct op_event_setup *setup,
				   pid_t tid)
{
	const struct op_encoding clock = { .type = PERF_TYPE_SOFTWARE,
					   .config = { PERF_COUNT_SW_DUMMY } };
	if (!setup->encodings[0].has_cpus)
		return add_tap(gauges, &setup->event, setup->encodings, tid, -1);
	OP_VECTOR_FOR_EACH(cpu, &gauges->online) {
		const struct op_encoding *encoding = op_encoding_on(setup, *cpu);
		if (encoding)
			OP_TRY(add_tap(gauges, &setup->event, encoding, tid, (int)*cpu));
		// Time on cores that lack the event is not to be made up for by scaling.
		if (encoding && setup->is_partial)
			OP_TRY(add_tap(gauges, &setup->event, &clock, tid, (int)*cpu));
	}
	return NULL;
}

static struct op_error *open_at(struct op_gauges *gauges, const struct op_event_setups *setups,
				const struct op_u32s *places)
{
	bool are_cpus = op_scope_of_mode(gauges->target->mode) == OP_SCOPE_SYSTEM;
	for (uint32_t event = 0; event < setups->count; event++) {
		const struct op_event_setup *setup = &setups->items[event];
		size_t before = gauges->list.count;
		OP_VECTOR_FOR_EACH(place, places) {
			const struct op_encoding *encoding =
				are_cpus ? op_encoding_on(setup, *place) : NULL;
			if (are_cpus && !encoding)
				continue;
			OP_TRY_ALLOC(gauge_list_push(
				&gauges->list,
				(struct gauge){ .told = { .event = event, .place = *place } }));
			OP_TRY(encoding ?
				       add_tap(gauges, &setup->event, encoding, -1, (int)*place) :
				       tap_thread(gauges, setup, (pid_t)*place));
		}
		if (are_cpus && gauges->list.count == before)
			return op_error_advise(op_error_new(ENODEV, "none of these CPUs counts %s",
							    setup->event.name),
					       "Use --system-wide.");
	}
	return NULL;
}

static bool holds(const struct op_u32s *numbers, uint32_t number)
{
	OP_VECTOR_FOR_EACH(each, numbers)
		if (*each == number)
			return true;
	return false;
}

static bool is_running(uint32_t tid)
{
	char path[48], line[128];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/stat", tid);
	const char *name_end = op_read_line(path, line, sizeof(line)) ? strrchr(line, ')') : NULL;
	return name_end && !op_starts_with(name_end, ") Z") && !op_starts_with(name_end, ") X");
}

// Adds the running threads that the id stands for, unless they are there.
static struct op_error *add_threads(enum op_count_mode mode, uint32_t id, struct op_u32s *tids,
				    bool *has_any)
{
	OP_SCOPED(op_u32s) all = { 0 };
	if (mode == OP_COUNT_PROCESSES)
		OP_TRY(op_live_threads(id, &all));
	else
		OP_TRY_ALLOC(op_u32s_push(&all, id));
	*has_any = false;
	OP_VECTOR_FOR_EACH(tid, &all) {
		bool is_known = holds(tids, *tid), is_new = !is_known && is_running(*tid);
		*has_any |= is_known || is_new;
		if (is_new)
			OP_TRY_ALLOC(op_u32s_push(tids, *tid));
	}
	return NULL;
}

// A thread that is born meanwhile may or may not have inherited its maker's counters. Counting it
// twice is as wrong as missing it, so then it all starts again.
static struct op_error *attach(struct op_gauges *gauges, const struct op_event_setups *setups,
			       const struct op_notices *notices)
{
	const struct op_count_target *target = gauges->target;
	OP_SCOPED(op_u32s) tids = { 0 };
	for (int round = 0;; round++) {
		size_t before = tids.count;
		OP_VECTOR_FOR_EACH(id, &target->ids) {
			bool has_any;
			OP_TRY(add_threads(target->mode, *id, &tids, &has_any));
			if (!has_any && !round)
				return op_error_advise(
					op_error_new(ESRCH, "%s %" PRIu32 " is not running",
						     target->mode == OP_COUNT_THREADS ? "thread" :
											"process",
						     *id),
					"Find its number with `ps -L` or `pgrep`.");
		}
		if (tids.count > before && round == MOST_ATTACH_ROUNDS)
			op_notify(notices, "warning: threads kept starting while the counters were "
					   "set up, so a few may be missing");
		if (tids.count == before || round == MOST_ATTACH_ROUNDS)
			return NULL;
		close_all(gauges);
		OP_TRY(open_at(gauges, setups, &tids));
	}
}

struct op_error *op_gauges_open(const struct op_event_setups *setups,
				const struct op_count_target *target,
				const struct op_notices *notices, struct op_gauges **ret)
{
	OP_AUTO(op_gauges) *gauges = calloc(1, sizeof(*gauges));
	OP_TRY_ALLOC(gauges);
	gauges->target = target;
	OP_TRY(op_live_cpus(&gauges->online));
	OP_VECTOR_FOR_EACH(cpu, &target->ids)
		if (target->mode == OP_COUNT_CPUS && !holds(&gauges->online, *cpu))
			return op_error_advise(
				op_error_new(ENODEV, "CPU %" PRIu32 " is not online", *cpu),
				"/sys/devices/system/cpu/online lists those that are.");
	if (op_scope_of_mode(target->mode) == OP_SCOPE_PROCESSES)
		OP_TRY(attach(gauges, setups, notices));
	else
		OP_TRY(open_at(gauges, setups,
			       target->mode == OP_COUNT_SYSTEM ? &gauges->online : &target->ids));
	*ret = OP_TAKE(gauges);
	return NULL;
}

void op_gauges_switch(const struct op_gauges *gauges, bool on)
{
	OP_VECTOR_FOR_EACH(gauge, &gauges->list)
		OP_VECTOR_FOR_EACH(tap, &gauge->taps)
			ioctl(tap->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static struct op_error *read_gauge(const struct gauge *gauge, struct op_event_time *ret)
{
	*ret = (struct op_event_time){ 0 };
	uint64_t clocked = 0;
	bool has_clock = false;
	OP_VECTOR_FOR_EACH(tap, &gauge->taps) {
		struct {
			uint64_t value, enabled, running;
		} now;
		if (read(tap->fd, &now, sizeof(now)) != sizeof(now))
			return op_error_advise(op_error_errno("cannot read a counter"),
					       "Count again.");
		has_clock |= tap->is_clock;
		*(tap->is_clock ? &clocked : &ret->running) += now.running;
		ret->counted += now.value;
		// A thread's counter for one CPU counts as enabled wherever the thread runs.
		ret->enabled = OP_MAX(ret->enabled, now.enabled);
	}
	ret->enabled = has_clock ? clocked : ret->enabled;
	return NULL;
}

struct op_error *op_gauges_read(struct op_gauges *gauges, struct op_readings *ret)
{
	ret->count = 0;
	OP_VECTOR_FOR_EACH(gauge, &gauges->list) {
		struct op_reading gained = gauge->told;
		struct op_event_time *total = &gauge->told.time;
		OP_TRY(read_gauge(gauge, total));
		gained.time = (struct op_event_time){ total->enabled - gained.time.enabled,
						      total->running - gained.time.running,
						      total->counted - gained.time.counted };
		OP_TRY_ALLOC(op_readings_push(ret, gained));
	}
	return NULL;
}

bool op_gauges_have_ended(const struct op_gauges *gauges)
{
	const struct op_count_target *target = gauges->target;
	if (op_scope_of_mode(target->mode) != OP_SCOPE_PROCESSES)
		return false;
	OP_VECTOR_FOR_EACH(id, &target->ids) {
		OP_SCOPED(op_u32s) tids = { 0 };
		bool has_any = is_running(*id); // If not, a process's other threads may live on.
		OP_AUTO(op_error) *err =
			has_any ? NULL : add_threads(target->mode, *id, &tids, &has_any);
		if (err || has_any)
			return false;
	}
	return true;
}
