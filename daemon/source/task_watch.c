#include "daemon/source/task_watch.h"

#include "daemon/source/live_maps.h"
#include "daemon/source/live_tasks.h"

enum knowledge {
	UNTOLD,
	MAPPED,
	OWNED_AT_SWITCH, // A process first switches at once, so this may not last.
	OWNED,
};

// Ended processes stay for their last samples. Past this many we start afresh from /proc.
#define MOST_PROCESSES 150000
// A user can have records lost, and make their processes slow to read again. That may take a
// twentieth of our time, after a first quarter of a second.
#define PRICE_OF_READING 20
#define CREDIT (5 * OP_SECOND)

void op_task_watch_release(struct op_task_watch *watch)
{
	op_id_map_release(&watch->processes);
	op_id_map_release(&watch->deferred);
}

static struct op_error *note(struct op_task_watch *watch, uint32_t pid, enum knowledge knowledge)
{
	if (watch->processes.count >= MOST_PROCESSES)
		op_task_watch_release(watch);
	OP_TRY_ALLOC(op_id_map_put(&watch->processes, pid, knowledge));
	return NULL;
}

static enum knowledge knowledge_of(const struct op_task_watch *watch, uint32_t pid)
{
	const uint32_t *known = op_id_map_find(&watch->processes, pid);
	return known ? *known : UNTOLD;
}

struct op_error *op_task_watch_describe(struct op_task_watch *watch, uint32_t pid,
					struct op_sink *sink)
{
	OP_TRY(note(watch, pid, MAPPED));
	return op_live_describe_process(pid, sink);
}

struct op_error *op_task_watch_expect(struct op_task_watch *watch, uint32_t pid, uint64_t time,
				      struct op_sink *sink)
{
	struct op_record record = { .type = OP_RECORD_FORK, .time = time, .pid = pid, .tid = pid };
	record.fork.parent_pid = record.fork.parent_tid = getpid();
	OP_TRY(sink->take(sink, &record));
	// Sampling starts a moment before the kernel names the program.
	record.type = OP_RECORD_EXEC;
	record.name = "";
	OP_TRY(op_task_watch_pass(watch, &record, sink));
	return op_live_describe_owner(pid, sink);
}

static bool is_in_debt(const struct op_task_watch *watch, uint32_t uid)
{
	return watch->paid_until[op_share_of_user(uid)] > op_now(CLOCK_MONOTONIC) + CREDIT;
}

static struct op_error *describe_at_a_price(struct op_task_watch *watch, uint32_t pid, uint32_t uid,
					    struct op_sink *sink)
{
	struct op_reading reading = op_reading_begin();
	op_id_map_remove(&watch->deferred, pid);
	OP_TRY(op_live_describe_process(pid, sink));
	uint64_t *paid_until = &watch->paid_until[op_share_of_user(uid)];
	if (uid && uid != geteuid())
		*paid_until = OP_MAX(*paid_until, op_now(CLOCK_MONOTONIC)) +
			      PRICE_OF_READING * op_reading_cost(reading);
	return NULL;
}

// Meanwhile it has no mappings, since the ones that we knew may give false names.
static struct op_error *defer(struct op_task_watch *watch, uint32_t pid, uint32_t uid,
			      struct op_sink *sink)
{
	OP_TRY(note(watch, pid, UNTOLD));
	OP_TRY_ALLOC(op_id_map_put(&watch->deferred, pid, uid));
	OP_TRY(op_live_describe_leader(pid, sink));
	return op_live_describe_owner(pid, sink);
}

// As late as this, because servers change their user after the fork, and most processes never
// get a sample.
static struct op_error *prepare_for_sample(struct op_task_watch *watch, uint32_t pid,
					   enum knowledge wanted, struct op_sink *sink)
{
	enum knowledge knowledge = knowledge_of(watch, pid);
	if (knowledge >= wanted)
		return NULL;
	if (knowledge == UNTOLD) {
		const uint32_t *deferred = op_id_map_find(&watch->deferred, pid);
		if (deferred && is_in_debt(watch, *deferred))
			return NULL;
		uint32_t uid = 0;
		if (op_live_user_of(pid, &uid) && is_in_debt(watch, uid))
			return defer(watch, pid, uid, sink);
		OP_TRY(describe_at_a_price(watch, pid, uid, sink));
	}
	OP_TRY(note(watch, pid, wanted));
	return op_live_describe_owner(pid, sink);
}

struct op_error *op_task_watch_pass(struct op_task_watch *watch, const struct op_record *record,
				    struct op_sink *sink)
{
	if (record->type == OP_RECORD_SAMPLE && !record->sample.interrupt)
		OP_TRY(prepare_for_sample(watch, record->pid, OWNED, sink));
	else if (record->type == OP_RECORD_SWITCH_OUT || record->type == OP_RECORD_SWITCH_IN)
		OP_TRY(prepare_for_sample(watch, record->pid, OWNED_AT_SWITCH, sink));
	else if (record->type == OP_RECORD_EXEC ||
		 (record->type == OP_RECORD_FORK && record->fork.is_kernel_thread))
		OP_TRY(note(watch, record->pid, MAPPED));
	else if (record->type == OP_RECORD_FORK && record->pid == record->tid)
		OP_TRY(note(watch, record->pid,
			    knowledge_of(watch, record->fork.parent_pid) == UNTOLD ? UNTOLD :
										     MAPPED));
	else if (record->type == OP_RECORD_TALLY && record->tally.cause == OP_TASK_RECORDS_LOST)
		op_task_watch_release(watch);
	return sink->take(sink, record);
}
