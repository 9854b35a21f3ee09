#include "daemon/off_cpu/off_cpu.h"

#include "daemon/off_cpu/ledger.h"
#include "libdb/causes.h"
#include "libdb/segment_writer.h"

#define RETRY_INTERVAL (10 * OP_MILLISECOND)
#define LOOK_INTERVAL (20 * OP_MILLISECOND)
// The time for looks in each interval. Without a state, a thread's time would not count at all.
#define TIME_FOR_STACKS OP_MILLISECOND
#define TIME_FOR_STATES (10 * OP_MILLISECOND)

struct op_off_cpu {
	struct op_sink sink;
	struct op_off_cpu_options options;
	struct op_recording recording;
	struct op_sites sites;
	struct op_ledger ledger;
	uint64_t caught_up_at, looked_at, retried_at;
};
OP_DEFINE_AUTO(op_off_cpu)

void op_off_cpu_free(struct op_off_cpu *off_cpu)
{
	if (!off_cpu)
		return;
	op_ledger_release(&off_cpu->ledger);
	op_sites_release(&off_cpu->sites);
	op_journal_free(off_cpu->sites.journal);
	free(off_cpu);
}

static struct op_error *advance(struct op_off_cpu *off_cpu, const struct op_record *progress)
{
	if (progress->time - off_cpu->caught_up_at >= OP_STEP_LENGTH) {
		off_cpu->caught_up_at = progress->time;
		OP_TRY(op_ledger_catch_up(&off_cpu->ledger, false));
	}
	return op_journal_advance(off_cpu->sites.journal, progress->time, progress->wall_time);
}

static bool is_only_ours(const struct op_record *record)
{
	return record->type == OP_RECORD_TALLY ?
		       record->tally.cause == OP_SWITCH_RECORDS_LOST :
		       record->type >= OP_RECORD_SWITCH_OUT && record->type <= OP_RECORD_SWITCH_IN;
}

static struct op_error *take(struct op_sink *sink, const struct op_record *record)
{
	struct op_off_cpu *off_cpu = OP_CONTAINER(sink, struct op_off_cpu, sink);
	struct op_sink *next = off_cpu->options.next;
	if (!is_only_ours(record))
		OP_TRY(next->take(next, record));
	if (record->type == OP_RECORD_TALLY &&
	    (is_only_ours(record) || record->tally.cause == OP_UNWATCHED_CPUS))
		op_journal_tally(off_cpu->sites.journal, record->tally.cause, record->tally.count);
	OP_TRY(op_ledger_take(&off_cpu->ledger, record));
	return record->type == OP_RECORD_PROGRESS ? advance(off_cpu, record) : NULL;
}

static struct op_recording recording_of_waits(const struct op_source *source,
					      const struct op_settings *settings)
{
	struct op_recording recording = source->recording;
	recording.callers = recording.callers ? recording.callers : OP_ALL_CALLERS;
	if (!recording.stack_bytes)
		recording.stack_bytes = op_settings_stack_bytes(settings);
	recording.events = op_events_of_waits(source->switches_lack);
	return recording;
}

struct op_error *op_off_cpu_new(const struct op_off_cpu_options *options, struct op_off_cpu **ret)
{
	OP_AUTO(op_off_cpu) *off_cpu = calloc(1, sizeof(*off_cpu));
	OP_TRY_ALLOC(off_cpu);
	off_cpu->sink.take = take;
	off_cpu->options = *options;
	off_cpu->recording = recording_of_waits(options->source, options->attributor->settings);
	off_cpu->sites = (struct op_sites){ .attributor = options->attributor,
					    .processes = options->processes,
					    .callers = off_cpu->recording.callers };
	off_cpu->ledger.sites = &off_cpu->sites;
	off_cpu->ledger.follows_command = off_cpu->recording.scope == OP_SCOPE_COMMAND;
	OP_TRY_ALLOC(op_sites_init(&off_cpu->sites));
	off_cpu->options.journal.recording = &off_cpu->recording;
	OP_TRY(op_journal_new(&off_cpu->options.journal, &off_cpu->sites.journal));
	*ret = OP_TAKE(off_cpu);
	return NULL;
}

struct op_sink *op_off_cpu_sink(struct op_off_cpu *off_cpu)
{
	return &off_cpu->sink;
}

struct op_error *op_off_cpu_retry(struct op_off_cpu *off_cpu)
{
	uint64_t now = op_now(CLOCK_MONOTONIC);
	if (!off_cpu || now - off_cpu->retried_at < RETRY_INTERVAL)
		return NULL;
	OP_TRY(op_sites_retry(&off_cpu->sites));
	off_cpu->retried_at = op_now(CLOCK_MONOTONIC);
	return NULL;
}

struct op_error *op_off_cpu_look(struct op_off_cpu *off_cpu)
{
	struct op_source *source = off_cpu ? off_cpu->options.source : NULL;
	if (!source || !source->ops->describe_wait ||
	    off_cpu->ledger.now - off_cpu->looked_at < LOOK_INTERVAL)
		return NULL;
	off_cpu->looked_at = off_cpu->ledger.now;
	OP_SCOPED(op_unseen_waits) unseen = { 0 };
	OP_TRY_ALLOC(op_ledger_list_unseen(&off_cpu->ledger, &unseen));
	uint64_t begun = op_now(CLOCK_THREAD_CPUTIME_ID);
	// Other users' threads are read by a scout, whose time is not ours.
	uint64_t deadline = op_now(CLOCK_MONOTONIC) + LOOK_INTERVAL;
	OP_VECTOR_FOR_EACH(wait, &unseen) {
		if (op_now(CLOCK_THREAD_CPUTIME_ID) - begun >
			    (wait->lacks_state ? TIME_FOR_STATES : TIME_FOR_STACKS) ||
		    op_now(CLOCK_MONOTONIC) > deadline)
			break;
		op_ledger_note_look(&off_cpu->ledger, wait->tid);
		OP_TRY(source->ops->describe_wait(source, wait->pid, wait->tid, &off_cpu->sink));
	}
	return NULL;
}

struct op_error *op_off_cpu_catch_up(struct op_off_cpu *off_cpu)
{
	return off_cpu ? op_ledger_catch_up(&off_cpu->ledger, true) : NULL;
}

bool op_off_cpu_waits(const struct op_off_cpu *off_cpu, uint64_t time)
{
	return off_cpu && op_sites_wait(&off_cpu->sites, time);
}

struct op_error *op_off_cpu_flush(struct op_off_cpu *off_cpu, bool sync)
{
	return off_cpu ? op_journal_flush(off_cpu->sites.journal, sync) : NULL;
}

struct op_error *op_off_cpu_end_segment(struct op_off_cpu *off_cpu)
{
	return off_cpu ? op_journal_end_segment(off_cpu->sites.journal, (struct op_cpu_use){ 0 }) :
			 NULL;
}

struct op_error *op_off_cpu_finish(struct op_off_cpu *off_cpu)
{
	if (!off_cpu)
		return NULL;
	OP_TRY(op_off_cpu_end_segment(off_cpu));
	const struct op_totals *totals = op_journal_totals(off_cpu->sites.journal);
	op_warn_of_losses(totals->tallies, totals->samples, off_cpu->options.journal.notices);
	return NULL;
}
