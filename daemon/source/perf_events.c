#include "daemon/source/perf_events.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "daemon/source/live_tasks.h"
#include "daemon/source/perf_attr.h"
#include "daemon/source/perf_probe.h"
#include "daemon/source/perf_switches.h"

// A process that never stops making threads would keep us looking for ever. Those that we then
// miss are few: the rest inherit from threads that we have.
#define MOST_ATTACH_ROUNDS 4
#define LONGEST_TICK_MS 11

struct attacher {
	struct op_perf_events *events;
	const struct op_rings *rings;
	const struct op_recording *recording;
	size_t refused; // Descendants that we may not profile.
};

static int last_fd(const struct op_perf_event_vector *list)
{
	return list->items[list->count - 1].fd;
}

static struct op_error *attach_on_cpu(const struct attacher *attacher, pid_t tid,
				      const struct op_cpu_rings *cpu)
{
	struct op_perf_events *events = attacher->events;
	const struct op_recording *recording = attacher->recording;
	struct perf_event_attr attr = op_perf_tracker_attr(recording->scope);
	if (!op_ring_feed(&events->trackers, attr, 0, tid, cpu->cpu, &cpu->tasks))
		return op_perf_explain("that follows tasks", tid);
	if (recording->scope != OP_SCOPE_COMMAND)
		ioctl(last_fd(&events->trackers), PERF_EVENT_IOC_ENABLE, 0);

	for (uint32_t i = 0; i < recording->events.count; i++) {
		const struct op_encoding *encoding =
			op_encoding_on(&events->setups.items[i], cpu->cpu);
		if (!encoding)
			continue;
		attr = op_perf_sampler_attr(&recording->events.items[i], encoding, recording);
		uint64_t id;
		if (!op_ring_feed(&events->samplers, attr, i, tid, cpu->cpu, &cpu->samples) ||
		    ioctl(last_fd(&events->samplers), PERF_EVENT_IOC_ID, &id))
			return op_perf_explain(recording->events.items[i].name, tid);
		OP_TRY_ALLOC(op_id_map_put(&events->event_of_id, id, i));
		events->sample_types[i] = attr.sample_type;
	}
	return NULL;
}

static struct op_error *attach(const struct attacher *attacher, pid_t tid)
{
	OP_VECTOR_FOR_EACH(cpu, &attacher->rings->cpus)
		OP_TRY(attach_on_cpu(attacher, tid, cpu));
	return op_perf_switches_attach(attacher->events->switches, tid);
}

static struct op_error *attach_new_threads(struct attacher *attacher, uint32_t pid, bool was_named)
{
	OP_SCOPED(op_u32s) tids = { 0 };
	OP_TRY(op_live_threads(pid, &tids));
	OP_VECTOR_FOR_EACH(tid, &tids) {
		if (op_id_map_find(&attacher->events->attached_tids, *tid))
			continue;
		OP_TRY_ALLOC(op_id_map_put(&attacher->events->attached_tids, *tid, pid));
		OP_AUTO(op_error) *err = attach(attacher, (pid_t)*tid);
		if (err && !was_named && (err->code == EACCES || err->code == EPERM))
			attacher->refused++;
		else if (err && err->code != ESRCH)
			return OP_TAKE(err);
	}
	return NULL;
}

static struct op_error *no_such_process(uint32_t pid)
{
	return op_error_advise(op_error_new(ESRCH, "process %" PRIu32 " is not running", pid),
			       "Find its number with `ps` or `pgrep`.");
}

static struct op_error *attach_processes(struct attacher *attacher, const struct op_u32s *named)
{
	struct op_perf_events *events = attacher->events;
	OP_VECTOR_FOR_EACH(tid, named) {
		uint32_t pid = op_live_process_of(*tid);
		if (!pid)
			return no_such_process(*tid);
		OP_TRY_ALLOC(op_u32s_push(&events->pids, pid));
	}
	for (int round = 0; round < MOST_ATTACH_ROUNDS; round++) {
		size_t before = events->attached_tids.count;
		OP_TRY(op_live_add_descendants(&events->pids));
		for (size_t i = 0; i < events->pids.count; i++)
			OP_TRY(attach_new_threads(attacher, events->pids.items[i],
						  i < named->count));
		if (events->attached_tids.count == before)
			break;
		events->may_overlap = round > 0;
	}
	return events->samplers.count ? NULL : no_such_process(named->items[0]);
}

struct op_error *op_perf_events_open(struct op_perf_events *events, const struct op_rings *rings,
				     const struct op_recording *recording,
				     const struct op_target *target,
				     const struct op_notices *notices)
{
	struct attacher attacher = { .events = events, .rings = rings, .recording = recording };
	for (size_t i = 0; i < events->setups.count; i++)
		OP_VECTOR_FOR_EACH(cpu, &rings->cpus)
			events->cpu_counts[i] +=
				!!op_encoding_on(&events->setups.items[i], cpu->cpu);
	if (target->scope == OP_SCOPE_SYSTEM)
		return attach(&attacher, -1);
	if (target->scope == OP_SCOPE_COMMAND) {
		OP_TRY_ALLOC(op_u32s_push(&events->pids, target->pids.items[0]));
		return attach(&attacher, (pid_t)target->pids.items[0]);
	}
	OP_TRY(attach_processes(&attacher, &target->pids));
	if (attacher.refused)
		op_notify(notices,
			  "%zu threads of descendants are not ours to trace, and are left out; "
			  "root may profile them",
			  attacher.refused);
	return NULL;
}

void op_perf_events_watch_bpf(struct op_perf_events *events, const struct op_rings *rings)
{
	struct perf_event_attr attr = op_perf_bpf_attr();
	OP_VECTOR_FOR_EACH(cpu, &rings->cpus)
		op_ring_feed(&events->bpf_watchers, attr, 0, -1, cpu->cpu, &cpu->tasks);
}

void op_perf_events_release(struct op_perf_events *events)
{
	op_close_feeds(&events->samplers);
	op_close_feeds(&events->trackers);
	op_close_feeds(&events->bpf_watchers);
	op_id_map_release(&events->event_of_id);
	op_u32s_release(&events->pids);
	op_id_map_release(&events->attached_tids);
	*events = (struct op_perf_events){ .setups = events->setups };
}

void op_perf_events_switch(const struct op_perf_events *events, bool on)
{
	OP_VECTOR_FOR_EACH(sampler, &events->samplers)
		ioctl(sampler->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void op_perf_events_set_period(const struct op_perf_events *events, uint32_t event, uint64_t period)
{
	OP_VECTOR_FOR_EACH(sampler, &events->samplers)
		if (sampler->event == event)
			ioctl(sampler->fd, PERF_EVENT_IOC_PERIOD, &period);
}

struct op_perf_totals op_perf_events_read(const struct op_perf_events *events,
					  const struct op_recording *recording)
{
	struct op_perf_totals totals = { 0 };
	OP_VECTOR_FOR_EACH(sampler, &events->samplers) {
		uint64_t values[4] = { 0 };
		if (read(sampler->fd, values, sizeof(values)) <= 0)
			continue;
		op_event_time_add(&totals.times[sampler->event],
				  &(struct op_event_time){ .counted = values[0],
							   .enabled = values[1],
							   .running = values[2] });
		totals.lost_samples += values[3];
	}
	// A thread's event for one CPU counts as enabled wherever the thread runs.
	for (size_t i = 0; recording->scope != OP_SCOPE_SYSTEM && i < recording->events.count; i++)
		totals.times[i].enabled /= OP_MAX(events->cpu_counts[i], 1);
	return totals;
}

static uint64_t time_enabled(int fd)
{
	uint64_t values[4];
	return read(fd, values, sizeof(values)) > 0 ? values[1] : 0;
}

bool op_perf_events_cover(const struct op_perf_events *events, const struct op_rings *rings,
			  const struct op_u32s *cpus)
{
	size_t at = 0;
	OP_VECTOR_FOR_EACH(cpu, cpus) {
		while (at < events->trackers.count && rings->cpus.items[at].cpu < *cpu)
			at++;
		if (at == events->trackers.count || rings->cpus.items[at].cpu != *cpu)
			return false;
		// Two readings may fall within one tick of a coarse clock.
		int fd = events->trackers.items[at].fd;
		uint64_t before = time_enabled(fd);
		if (time_enabled(fd) != before)
			continue;
		poll(NULL, 0, LONGEST_TICK_MS);
		if (time_enabled(fd) == before)
			return false;
	}
	return true;
}

bool op_perf_events_have_ended(struct op_perf_events *events)
{
	for (; events->ended_trackers < events->trackers.count; events->ended_trackers++) {
		struct pollfd tracker = { .fd = events->trackers.items[events->ended_trackers].fd };
		if (poll(&tracker, 1, 0) <= 0 || !(tracker.revents & POLLHUP))
			return false;
	}
	return true;
}
