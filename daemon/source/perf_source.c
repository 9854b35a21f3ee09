#include "daemon/source/perf_source.h"

#include "daemon/source/live_files.h"
#include "daemon/source/live_host.h"
#include "daemon/source/live_tasks.h"
#include "daemon/source/perf_attr.h"
#include "daemon/source/perf_merge.h"
#include "daemon/source/perf_probe.h"
#include "libop/events/rate.h"

#define UPKEEP_INTERVAL OP_SECOND

static struct op_perf_source *perf_source_of(struct op_source *base)
{
	return OP_CONTAINER(base, struct op_perf_source, base);
}

static uint64_t now_of(const struct op_perf_source *source)
{
	return op_now(CLOCK_MONOTONIC) - source->clock_offset;
}

static void close_events(struct op_perf_source *source)
{
	op_perf_switches_free(OP_TAKE(source->switches));
	op_perf_events_release(&source->events);
	op_rings_release(&source->rings);
	source->reported = (struct op_perf_totals){ 0 };
	source->base.fd = -1;
}

static struct op_error *open_events(struct op_perf_source *source,
				    const struct op_settings *settings,
				    const struct op_target *target, const struct op_u32s *cpus,
				    const struct op_notices *notices)
{
	struct op_recording *recording = &source->base.recording;
	OP_TRY(op_rings_open(&source->rings, cpus, recording, !settings->stack_bytes, notices));
	if (settings->off_cpu)
		OP_TRY(op_perf_switches_open(source, settings, notices));
	OP_TRY(op_perf_events_open(&source->events, &source->rings, recording, target, notices));
	if (source->kernel.has_symbols)
		op_perf_events_watch_bpf(&source->events, &source->rings);
	source->base.fd = source->rings.fd;
	source->known_cpus = cpus->count;
	for (size_t i = 0; i < recording->events.count; i++)
		source->periods[i] = recording->events.items[i].count;
	return NULL;
}

static void perf_close(struct op_source *base)
{
	struct op_perf_source *source = perf_source_of(base);
	close_events(source);
	op_task_watch_release(&source->tasks);
	op_code_watch_release(&source->code);
	op_live_kernel_release(&source->kernel);
	op_u64_map_release(&source->first_ids);
	free(source);
}

static struct op_error *plan(struct op_perf_source *source, const struct op_settings *settings,
			     enum op_scope scope, const struct op_u32s *cpus,
			     const struct op_notices *notices)
{
	struct op_recording *recording = &source->base.recording;
	*recording = op_recording_for(&op_perf_source_ops, settings, scope);
	recording->host.cpu_count = cpus->count;
	if (recording->stack_bytes > OP_MOST_PERF_STACK_BYTES)
		op_notify(notices,
			  "perf_event copies at most %d bytes of a stack; only the driver copies "
			  "more",
			  OP_MOST_PERF_STACK_BYTES);
	uint32_t most_stack_bytes = op_perf_most_stack_bytes();
	recording->stack_bytes = OP_MIN(recording->stack_bytes, most_stack_bytes);

	struct op_abilities can;
	OP_TRY(op_perf_probe(scope, op_use_of(recording), &can));
	OP_TRY(op_plan_recording(recording, &settings->events, &can, &source->events.setups));
	op_announce_plan(&settings->events, &source->events.setups, &can, notices);
	recording->by_nmi = strcmp(recording->host.machine, "x86_64") == 0;
	for (size_t i = 0; i < recording->events.count; i++)
		recording->by_nmi &= recording->events.items[i].kind != OP_EVENT_TIMER;
	return NULL;
}

static struct op_error *perf_open(const struct op_settings *settings,
				  const struct op_target *target, const struct op_notices *notices,
				  struct op_source **ret)
{
	struct op_perf_source *source = calloc(1, sizeof(*source));
	OP_TRY_ALLOC(source);
	source->base.ops = &op_perf_source_ops;
	source->for_restarts = (struct op_settings){ .stack_bytes = settings->stack_bytes,
						     .off_cpu = settings->off_cpu };
	source->rings.fd = -1;
	op_code_watch_init(&source->code, &source->kernel);
	OP_AUTO(op_source) *base = &source->base;
	OP_SCOPED(op_u32s) cpus = { 0 };
	OP_TRY(op_live_check_proc());
	OP_TRY(op_live_cpus(&cpus));
	OP_TRY(plan(source, settings, target->scope, &cpus, notices));
	OP_TRY(op_live_kernel_open(&source->kernel, settings, &base->recording, notices));
	OP_TRY(open_events(source, settings, target, &cpus, notices));
	source->clock_offset = source->code.clock_offset = op_live_clock_offset();
	source->decoder.chain_limit = op_live_sysctl("perf_event_max_stack", PERF_MAX_STACK_DEPTH);
	*ret = OP_TAKE(base);
	return NULL;
}

static struct op_error *give_progress(const struct op_perf_source *source, uint64_t time,
				      struct op_sink *sink)
{
	return sink->take(sink,
			  &(struct op_record){ .type = OP_RECORD_PROGRESS,
					       .time = time,
					       .wall_time = time + source->decoder.wall_offset });
}

static uint64_t read_clocks(struct op_perf_source *source)
{
	uint64_t now;
	do { // Being preempted between the two must not look like a step of the clock.
		now = now_of(source);
		source->decoder.wall_offset = op_now(CLOCK_REALTIME) - now;
	} while (now_of(source) - now > OP_MILLISECOND);
	return now;
}

static struct op_error *give_event_times(struct op_perf_source *source,
					 const struct op_perf_totals *totals, struct op_sink *sink)
{
	for (uint32_t i = 0; i < source->base.recording.events.count; i++)
		OP_TRY(op_give_event_time(sink, i, totals->times[i], &source->reported.times[i]));
	return NULL;
}

static struct op_error *perf_stop(struct op_source *base, struct op_sink *sink)
{
	struct op_perf_source *source = perf_source_of(base);
	op_perf_events_switch(&source->events, false);
	uint64_t now = read_clocks(source);
	op_perf_switches_stop(source->switches);
	OP_TRY(op_perf_merge(source, now, sink));
	struct op_perf_totals totals = op_perf_events_read(&source->events, &base->recording);
	OP_TRY(give_event_times(source, &totals, sink));
	// The kernel tells of a loss only along with the next sample.
	if (totals.lost_samples > source->reported.lost_samples)
		OP_TRY(op_give_tally(sink, OP_LOST_IN_RING,
				     totals.lost_samples - source->reported.lost_samples));
	return give_progress(source, now, sink);
}

// A CPU's events end when it goes offline, as in a suspend, and are not revived with it.
static struct op_error *restart_on(struct op_perf_source *source, const struct op_u32s *cpus,
				   struct op_sink *sink)
{
	if (source->base.fd >= 0) {
		OP_TRY(perf_stop(&source->base, sink));
		OP_TRY(op_give_tally(sink, OP_UNWATCHED_CPUS, 1));
		close_events(source);
	}
	OP_AUTO(op_error) *err =
		open_events(source, &source->for_restarts,
			    &(struct op_target){ .scope = OP_SCOPE_SYSTEM }, cpus, NULL);
	if (err) {
		close_events(source);
		// One of them has gone again, so the next look will do.
		return err->code == ENODEV ? NULL : OP_TAKE(err);
	}
	op_task_watch_forget(&source->tasks); // Each process may have changed unseen.
	struct op_record gap = { .type = OP_RECORD_TALLY,
				 .time = now_of(source),
				 .tally = { OP_SWITCH_RECORDS_LOST, 1 } };
	op_perf_switches_start(source->switches);
	op_perf_events_switch(&source->events, true);
	return source->switches ? sink->take(sink, &gap) : NULL;
}

static struct op_error *follow_cpus(struct op_perf_source *source, struct op_sink *sink)
{
	OP_SCOPED(op_u32s) cpus = { 0 };
	OP_TRY(op_live_cpus(&cpus));
	source->uevent_count = source->code.uevent_count;
	if (source->base.recording.scope == OP_SCOPE_SYSTEM)
		return op_perf_events_cover(&source->events, &source->rings, &cpus) ?
			       NULL :
			       restart_on(source, &cpus, sink);
	// A task's events outlast their CPU, but inherited ones cannot be given another.
	size_t known = source->known_cpus;
	source->known_cpus = OP_MAX(known, cpus.count);
	return op_give_tally(sink, OP_UNWATCHED_CPUS, source->known_cpus - known);
}

static struct op_error *do_upkeep(struct op_perf_source *source, uint64_t now, struct op_sink *sink)
{
	const struct op_recording *recording = &source->base.recording;
	source->upkeep_at = now + UPKEEP_INTERVAL;
	// A period that keeps changing cannot lock step with anything.
	for (uint32_t i = 0; recording->scope == OP_SCOPE_SYSTEM && i < recording->events.count;
	     i++) {
		// Setting one starts it afresh, which a rare event might never outlast.
		if (!recording->events.items[i].count_is_default ||
		    !op_event_is_steady(&recording->events.items[i]))
			continue;
		source->periods[i] = op_draw_count(recording->events.items[i].count);
		op_perf_events_set_period(&source->events, i, source->periods[i]);
	}
	struct op_perf_totals totals = op_perf_events_read(&source->events, recording);
	return give_event_times(source, &totals, sink);
}

static struct op_error *describe_target(struct op_perf_source *source, uint64_t now,
					struct op_sink *sink)
{
	OP_SCOPED(op_u32s) everyone = { 0 };
	const struct op_u32s *pids = &source->events.pids;
	if (source->base.recording.scope == OP_SCOPE_COMMAND)
		return op_task_watch_expect(&source->tasks, pids->items[0], now, sink);
	if (source->base.recording.scope == OP_SCOPE_SYSTEM) {
		OP_TRY(op_live_processes(&everyone));
		pids = &everyone;
	}
	// The trackers already run, so their records will bring this up to date.
	OP_VECTOR_FOR_EACH(pid, pids)
		OP_TRY(op_task_watch_describe(&source->tasks, *pid, sink));
	return NULL;
}

static struct op_error *perf_start(struct op_source *base, struct op_sink *sink)
{
	struct op_perf_source *source = perf_source_of(base);
	OP_TRY(op_code_watch_start(&source->code, sink));
	source->uevent_count = source->code.uevent_count;
	OP_TRY(describe_target(source, now_of(source), sink));
	op_perf_switches_start(source->switches);
	uint64_t now = read_clocks(source);
	source->upkeep_at = now + UPKEEP_INTERVAL;
	if (base->recording.scope != OP_SCOPE_COMMAND)
		op_perf_events_switch(&source->events, true);
	return give_progress(source, now, sink);
}

static struct op_error *perf_drain(struct op_source *base, struct op_sink *sink)
{
	struct op_perf_source *source = perf_source_of(base);
	uint64_t now = read_clocks(source);
	OP_TRY(op_perf_merge(source, now, sink));
	bool is_due = now >= source->upkeep_at;
	if (is_due)
		OP_TRY(do_upkeep(source, now, sink));
	OP_TRY(give_progress(source, now, sink));
	return is_due || source->uevent_count != source->code.uevent_count ?
		       follow_cpus(source, sink) :
		       NULL;
}

static struct op_error *perf_describe_mappings(struct op_source *base, uint32_t pid, uint32_t tid,
					       struct op_sink *sink, uint64_t *cost)
{
	return op_task_watch_describe_mappings(&perf_source_of(base)->tasks, pid, tid, sink, cost);
}

static bool perf_is_exhausted(struct op_source *base)
{
	return base->recording.scope != OP_SCOPE_SYSTEM &&
	       op_perf_events_have_ended(&perf_source_of(base)->events);
}

const struct op_source_ops op_perf_source_ops = {
	.name = "perf_event",
	.open = perf_open,
	.start = perf_start,
	.drain = perf_drain,
	.stop = perf_stop,
	.describe_mappings = perf_describe_mappings,
	.describe_wait = op_perf_describe_wait,
	.is_exhausted = perf_is_exhausted,
	.close = perf_close,
	.open_file = op_live_open_file,
	.open_path = op_live_open_path,
	.may_open = op_reader_may_open,
	.read_symbols = op_live_read_symbols,
};
