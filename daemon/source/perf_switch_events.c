#include "daemon/source/perf_switch_events.h"

#include <sys/ioctl.h>

#include "daemon/source/live_host.h"
#include "daemon/source/perf_attr.h"
#include "daemon/source/perf_probe.h"

// 70 ms of 200,000 switches a second, and 30 ms of the largest stacks at their most frequent.
#define SWITCH_RING (2 * OP_MIB)
#define STACK_RING (4 * OP_MIB)
// With few CPUs, twice the time costs little, and the recorder is more often kept waiting.
#define FEW_CPUS 4

// Primes, and ones that few loops count to.
const uint64_t op_stack_periods[OP_STACK_PERIODS] = { 1, 13, 127 };

static void unmap_rings(struct op_switch_events *events)
{
	OP_VECTOR_FOR_EACH(cpu, &events->cpus) {
		op_close_feeds(&cpu->stack_takers);
		op_ring_unmap(&cpu->switches);
		op_ring_unmap(&cpu->stacks);
	}
	events->cpus.count = 0;
}

void op_switch_events_release(struct op_switch_events *events)
{
	op_close_feeds(&events->others);
	unmap_rings(events);
	op_switch_cpus_release(&events->cpus);
	op_id_map_release(&events->attached_tids);
}

static bool map_rings(struct op_switch_events *events, const struct op_rings *rings, size_t size)
{
	size_t stack_size = size * (STACK_RING / SWITCH_RING);
	OP_VECTOR_FOR_EACH(each, &rings->cpus) {
		struct op_switch_cpu *cpu = &events->cpus.items[events->cpus.count++];
		*cpu = (struct op_switch_cpu){ .cpu = each->cpu,
					       .switches.fd = -1,
					       .stacks.fd = -1 };
		if (!op_ring_map(&cpu->switches, rings->fd, cpu->cpu, size, size / 4) ||
		    (events->stack_bytes &&
		     !op_ring_map(&cpu->stacks, rings->fd, cpu->cpu, stack_size, stack_size / 4)))
			return false;
	}
	return true;
}

// On whole CPUs, since anyone may wake our threads. sched_waking would be earlier by an interrupt,
// but may come before the thread has left its CPU.
static bool watch_wake_ups(struct op_switch_events *events)
{
	// A tracepoint numbers threads as the initial namespace does.
	if (!op_live_has_hosts_pids() ||
	    !op_find_tracepoint("sched/sched_wakeup", "pid", &events->wake_up))
		return false;
	struct perf_event_attr attr =
		op_perf_sampler_attr(&(struct op_event){ .count = 1, .kernel = true, .user = true },
				     &(struct op_encoding){ .type = PERF_TYPE_TRACEPOINT,
							    .config = { events->wake_up.id } },
				     &(struct op_recording){ .scope = OP_SCOPE_SYSTEM });
	attr.sample_type = OP_WAKE_UP_SAMPLE_TYPE;
	OP_VECTOR_FOR_EACH(cpu, &events->cpus) {
		if (!op_ring_feed(&events->others, attr, 0, -1, cpu->cpu, &cpu->switches)) {
			op_close_feeds(&events->others);
			return false;
		}
	}
	return true;
}

struct op_error *op_switch_events_open(struct op_switch_events *events,
				       const struct op_rings *rings, enum op_scope scope,
				       uint32_t stack_bytes)
{
	events->scope = scope;
	events->stack_bytes = stack_bytes;
	OP_TRY_ALLOC(op_switch_cpus_reserve(&events->cpus, rings->cpus.count));
	for (size_t size = rings->cpus.count <= FEW_CPUS ? 2 * SWITCH_RING : SWITCH_RING;
	     !map_rings(events, rings, size); size /= 2) {
		if ((errno != EPERM && errno != ENOMEM) || size <= (size_t)sysconf(_SC_PAGESIZE))
			return op_error_advise(
				op_error_errno("cannot make the buffers for --off-cpu"),
				"Raise `ulimit -l` or the sysctl kernel.perf_event_mlock_kb.");
		unmap_rings(events);
	}
	events->has_wake_ups = stack_bytes && watch_wake_ups(events);
	return NULL;
}

static bool attach_on_cpu(struct op_switch_events *events, pid_t tid, struct op_switch_cpu *cpu)
{
	struct perf_event_attr attr = op_perf_tracker_attr(events->scope);
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 0;
	attr.context_switch = 1;
	if (!op_ring_feed(&events->others, attr, 0, tid, cpu->cpu, &cpu->switches))
		return false;
	for (uint32_t i = 0; events->stack_bytes && i < OP_STACK_PERIODS; i++) {
		attr = op_perf_sampler_attr(
			&(struct op_event){
				.count = op_stack_periods[i], .kernel = true, .user = true },
			&(struct op_encoding){ .type = PERF_TYPE_SOFTWARE,
					       .config = { PERF_COUNT_SW_CONTEXT_SWITCHES } },
			&(struct op_recording){ .scope = events->scope,
						.callers = OP_ALL_CALLERS,
						.stack_bytes = events->stack_bytes });
		attr.enable_on_exec &= i == 0;
		events->stack_sample_type = attr.sample_type;
		if (!op_ring_feed(&cpu->stack_takers, attr, i, tid, cpu->cpu, &cpu->stacks))
			return false;
	}
	return true;
}

struct op_error *op_switch_events_attach(struct op_switch_events *events, pid_t tid)
{
	OP_VECTOR_FOR_EACH(cpu, &events->cpus)
		if (!attach_on_cpu(events, tid, cpu))
			return op_perf_explain("that follows context switches", tid);
	OP_TRY_ALLOC(op_id_map_insert(&events->attached_tids, (uint32_t)tid));
	return NULL;
}

static void switch_takers(const struct op_switch_cpu *cpu, uint32_t period, unsigned long request)
{
	OP_VECTOR_FOR_EACH(taker, &cpu->stack_takers)
		if (taker->event == period)
			ioctl(taker->fd, request, 0);
}

void op_switch_events_start(const struct op_switch_events *events)
{
	bool is_command = events->scope == OP_SCOPE_COMMAND;
	size_t wake_ups = events->has_wake_ups ? events->cpus.count : 0;
	OP_VECTOR_FOR_EACH(cpu, &events->cpus)
		if (!is_command)
			switch_takers(cpu, cpu->period, PERF_EVENT_IOC_ENABLE);
	for (size_t i = 0; i < (is_command ? wake_ups : events->others.count); i++)
		ioctl(events->others.items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
}

void op_switch_events_stop(const struct op_switch_events *events)
{
	OP_VECTOR_FOR_EACH(event, &events->others)
		ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
	OP_VECTOR_FOR_EACH(cpu, &events->cpus)
		switch_takers(cpu, cpu->period, PERF_EVENT_IOC_DISABLE);
}

void op_switch_cpu_set_period(struct op_switch_cpu *cpu, uint32_t period)
{
	switch_takers(cpu, period, PERF_EVENT_IOC_ENABLE);
	switch_takers(cpu, cpu->period, PERF_EVENT_IOC_DISABLE);
	cpu->period = period;
}
