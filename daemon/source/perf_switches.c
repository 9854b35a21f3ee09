#include "daemon/source/perf_switches.h"

#include "daemon/source/kernel_stack.h"
#include "daemon/source/live_waits.h"
#include "daemon/source/perf_attr.h"
#include "daemon/source/perf_merge.h"
#include "daemon/source/perf_probe.h"
#include "daemon/source/perf_switch_events.h"
#include "libdb/causes.h"

#define WORD sizeof(uint64_t)
// A rate is judged after this long, or sooner if it is clearly too high.
#define RATE_WINDOW (100 * OP_MILLISECOND)
#define LARGEST_RECORD 256

// How far one CPU's ring has been read.
struct reading {
	struct op_switch_cpu *cpu;
	uint64_t next_time, last_time; // The former is UINT64_MAX if there is no record.
	uint64_t last_switch;	       // Its thread and direction.
	bool is_full, awaits_count;    // The kernel counts a loss only with its next record.
	uint64_t window_start, window_switches;
};
OP_DEFINE_VECTOR(readings, struct reading)

struct op_perf_switches {
	struct op_perf_source *source;
	struct op_switch_events events;
	struct op_live_waits live;
	struct readings readings;
	// One CPU's loss leaves the others' records in doubt too, so all are dropped.
	uint64_t gap_start, gap_end, dropped;
	struct op_record record; // Large, and all but a few fields stay zero.
};

void op_perf_switches_free(struct op_perf_switches *switches)
{
	if (!switches)
		return;
	op_switch_events_release(&switches->events);
	op_live_waits_release(&switches->live);
	readings_release(&switches->readings);
	free(switches);
}

struct op_error *op_perf_switches_open(struct op_perf_source *source,
				       const struct op_settings *settings,
				       const struct op_notices *notices)
{
	struct op_perf_switches *switches = source->switches = calloc(1, sizeof(*switches));
	OP_TRY_ALLOC(switches);
	switches->source = source;
	source->events.switches = switches;
	enum op_scope scope = source->base.recording.scope;
	uint32_t stack_bytes =
		OP_MIN(op_settings_stack_bytes(settings), op_perf_most_stack_bytes());
	struct op_abilities can;
	OP_TRY(op_perf_probe(scope, OP_TO_SAMPLE_STACKS, &can));
	OP_TRY(op_switch_events_open(&switches->events, &source->rings, scope,
				     can.may_use_kernel ? stack_bytes : 0));
	OP_VECTOR_FOR_EACH(cpu, &switches->events.cpus)
		OP_TRY_ALLOC(readings_push(&switches->readings, (struct reading){ .cpu = cpu }));
	if (can.may_use_kernel && !*source->kernel.boot_id) {
		// No sampled event has needed the kernel.
		struct op_recording of_waits = source->base.recording;
		of_waits.events = op_events_of_waits(0);
		OP_TRY(op_live_kernel_open(&source->kernel, settings, &of_waits, notices));
	}
	op_live_waits_init(&switches->live, &source->kernel, stack_bytes);

	unsigned int lacks = (switches->events.has_wake_ups ? 0 : OP_LACKS_WAKE_UPS) |
			     (can.may_use_kernel ? 0 : OP_LACKS_STACKS) |
			     (source->kernel.layout.io_waits[0].end ? 0 : OP_LACKS_IO_STATE);
	source->base.gives_switches = true;
	source->base.switches_lack = lacks;
	op_warn_of_wait_lacks(lacks, notices);
	return NULL;
}

struct op_error *op_perf_switches_attach(struct op_perf_switches *switches, pid_t tid)
{
	return switches ? op_switch_events_attach(&switches->events, tid) : NULL;
}

void op_perf_switches_start(struct op_perf_switches *switches)
{
	if (switches)
		op_switch_events_start(&switches->events);
}

void op_perf_switches_stop(struct op_perf_switches *switches)
{
	if (switches)
		op_switch_events_stop(&switches->events);
}

struct op_error *op_perf_describe_wait(struct op_source *base, uint32_t pid, uint32_t tid,
				       struct op_sink *sink)
{
	struct op_perf_source *source = OP_CONTAINER(base, struct op_perf_source, base);
	// Of a thread that we were refused, no record would end the wait.
	bool was_refused = op_id_map_find(&source->events.attached_tids, tid) &&
			   !op_id_map_find(&source->switches->events.attached_tids, tid);
	if (was_refused)
		return NULL;
	return op_live_describe_wait(&source->switches->live, &source->tasks, pid, tid, sink);
}

static void fit_period(struct reading *reading, uint64_t time)
{
	uint64_t elapsed = time - reading->window_start, count = reading->window_switches;
	uint32_t present = reading->cpu->period, period = 0;
	if (elapsed < RATE_WINDOW &&
	    count / op_stack_periods[present] < OP_MOST_WAIT_STACKS * RATE_WINDOW / OP_SECOND)
		return;
	uint64_t rate = count * OP_SECOND / OP_MAX(elapsed, 1);
	// Back to a shorter period only well below the limit, as each change costs.
	while (period + 1 < OP_STACK_PERIODS &&
	       rate * (period < present ? 2 : 1) > OP_MOST_WAIT_STACKS * op_stack_periods[period])
		period++;
	if (period != present)
		op_switch_cpu_set_period(reading->cpu, period);
	reading->window_start = time;
	reading->window_switches = 0;
}

static void look_ahead(struct reading *reading)
{
	struct op_ring *ring = &reading->cpu->switches;
	reading->next_time = op_ring_peek(ring, UINT64_MAX) ? ring->next_time : UINT64_MAX;
	// A loss began right after the record before.
	if (ring->next.size && op_perf_record_header(ring->next).type == PERF_RECORD_LOST)
		reading->next_time = reading->last_time;
}

void op_perf_switches_refresh(struct op_perf_switches *switches, uint64_t time)
{
	if (!switches)
		return;
	OP_VECTOR_FOR_EACH(reading, &switches->readings) {
		struct op_ring *ring = &reading->cpu->switches;
		op_ring_refresh(ring);
		reading->is_full |= ring->head - ring->tail > ring->size - LARGEST_RECORD;
		look_ahead(reading);
		if (!switches->events.stack_bytes)
			continue;
		// Second, as a stack is written before its switch.
		op_ring_refresh(&reading->cpu->stacks);
		reading->window_start = reading->window_start ? reading->window_start : time;
		fit_period(reading, time);
	}
}

static struct op_error *give_loss(struct op_perf_switches *switches, struct op_sink *sink)
{
	struct op_record record = { .type = OP_RECORD_TALLY,
				    .time = switches->gap_start,
				    .tally = { OP_SWITCH_RECORDS_LOST, switches->dropped } };
	switches->dropped = 0;
	return sink->take(sink, &record);
}

static struct op_error *begin_gap(struct op_perf_switches *switches, uint64_t start, uint64_t end,
				  struct op_sink *sink)
{
	if (start > switches->gap_end)
		switches->gap_start = start;
	switches->gap_end = OP_MAX(switches->gap_end, end);
	return give_loss(switches, sink);
}

static struct op_error *take_loss(struct op_perf_switches *switches, struct reading *reading,
				  struct op_sink *sink)
{
	const struct op_ring *ring = &reading->cpu->switches;
	struct op_cursor in = ring->next;
	op_cursor_take(&in, 2 * WORD);
	switches->dropped += op_cursor_u64(&in);
	bool was_known = reading->awaits_count;
	reading->awaits_count = false;
	reading->last_switch = 0;
	return begin_gap(switches, reading->last_time, was_known ? 0 : ring->next_time, sink);
}

// Stacks of switches that were dropped may lie before it.
static bool find_stack(struct op_perf_switches *switches, struct op_ring *stacks,
		       const struct op_record *bare, struct op_record *ret)
{
	struct op_perf_source *source = switches->source;
	for (; op_ring_peek(stacks, bare->time); op_ring_consume(stacks)) {
		struct op_perf_layout layout =
			op_perf_live_layout(switches->events.stack_sample_type);
		if (stacks->next_time <= switches->gap_end || !op_perf_sample_id(stacks->next) ||
		    !op_perf_decode_sample(&source->decoder, stacks->next, &layout, ret, NULL) ||
		    ret->tid != bare->tid)
			continue;
		ret->type = OP_RECORD_SWITCH_OUT;
		ret->time = bare->time;
		ret->sample.cpu = bare->sample.cpu;
		ret->sample.state = bare->sample.state;
		op_examine_switch(&source->kernel.layout, &ret->sample);
		return true;
	}
	return false;
}

static void drop_stacks(const struct reading *reading)
{
	while (op_ring_peek(&reading->cpu->stacks, reading->last_time))
		op_ring_consume(&reading->cpu->stacks);
}

static struct op_error *take_switch(struct op_perf_switches *switches, struct reading *reading,
				    struct perf_event_header header, struct op_sink *sink)
{
	struct op_task_watch *tasks = &switches->source->tasks;
	struct op_record *record = &switches->record;
	struct op_cursor in = reading->cpu->switches.next;
	op_cursor_take(&in, in.size - 3 * WORD);
	record->pid = op_cursor_u32(&in);
	record->tid = op_cursor_u32(&in);
	bool is_out = header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	// A thread that has our events twice gives each record twice.
	uint64_t identity = op_pack(record->tid, is_out), before = reading->last_switch;
	reading->last_switch = identity;
	// The idle task and those outside our pid namespace are 0, and reaped ones -1.
	if ((int32_t)record->tid <= 0 || (int32_t)record->pid <= 0 ||
	    (identity == before && switches->source->events.may_overlap)) {
		drop_stacks(reading);
		return NULL;
	}
	record->type = is_out ? OP_RECORD_SWITCH_OUT : OP_RECORD_SWITCH_IN;
	record->sample.cpu = reading->cpu->cpu;
	record->sample.state =
		header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? OP_RUNNABLE : OP_SLEEPING;
	record->sample.lacks_stack = record->sample.may_be_io = true;
	reading->window_switches += is_out;

	struct op_record with_stack;
	if (!is_out || !find_stack(switches, &reading->cpu->stacks, record, &with_stack))
		return op_task_watch_pass(tasks, record, sink);
	OP_TRY(op_task_watch_pass(tasks, &with_stack, sink));
	op_ring_consume(&reading->cpu->stacks);
	return NULL;
}

static struct op_error *take_wake_up(struct op_perf_switches *switches, struct op_cursor in,
				     struct op_sink *sink)
{
	op_cursor_take(&in, 5 * WORD + sizeof(uint32_t) + switches->events.wake_up.field_offset);
	switches->record.type = OP_RECORD_WAKE_UP;
	switches->record.tid = op_cursor_u32(&in);
	return sink->take(sink, &switches->record);
}

static struct op_error *take_record(struct op_perf_switches *switches, struct reading *reading,
				    struct op_sink *sink)
{
	struct op_ring *ring = &reading->cpu->switches;
	struct perf_event_header header = op_perf_record_header(ring->next);
	if (header.type == PERF_RECORD_LOST)
		return take_loss(switches, reading, sink);
	switches->record.time = reading->last_time = ring->next_time;
	if (ring->next_time <= switches->gap_end) {
		switches->dropped++;
		drop_stacks(reading);
		return NULL;
	}
	if (switches->dropped)
		OP_TRY(give_loss(switches, sink));
	if (header.type == PERF_RECORD_SWITCH || header.type == PERF_RECORD_SWITCH_CPU_WIDE)
		return take_switch(switches, reading, header, sink);
	return header.type == PERF_RECORD_SAMPLE ? take_wake_up(switches, ring->next, sink) : NULL;
}

static struct op_error *take_next(struct op_perf_switches *switches, struct reading *reading,
				  struct op_sink *sink)
{
	OP_TRY(take_record(switches, reading, sink));
	op_ring_consume(&reading->cpu->switches);
	look_ahead(reading);
	if (!reading->is_full || reading->next_time != UINT64_MAX)
		return NULL;
	reading->is_full = false;
	reading->awaits_count = true;
	return begin_gap(switches, reading->last_time,
			 op_now(CLOCK_MONOTONIC) - switches->live.clock_offset, sink);
}

struct op_error *op_perf_switches_take_until(struct op_perf_switches *switches, uint64_t time,
					     struct op_sink *sink)
{
	if (!switches)
		return NULL;
	for (;;) {
		struct reading *earliest = switches->readings.items;
		OP_VECTOR_FOR_EACH(reading, &switches->readings)
			earliest = reading->next_time < earliest->next_time ? reading : earliest;
		if (earliest->next_time > time)
			return switches->dropped ? give_loss(switches, sink) : NULL;
		OP_TRY(take_next(switches, earliest, sink));
	}
}
