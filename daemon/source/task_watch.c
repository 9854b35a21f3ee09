#include "daemon/source/task_watch.h"

#include "daemon/source/description.h"
#include "daemon/source/live_tasks.h"

enum knowledge {
	UNTOLD,
	MAPPED,
	OWNED_AT_SWITCH, // A process first switches at once, so this may not last.
	OWNED,
};

// Ended processes stay for their last samples. Past this many we start afresh from /proc.
#define MOST_PROCESSES 150000

void op_task_watch_forget(struct op_task_watch *watch)
{
	op_id_map_release(&watch->processes);
	op_id_map_release(&watch->deferred);
}

void op_task_watch_release(struct op_task_watch *watch)
{
	op_task_watch_forget(watch);
	op_scout_release(&watch->scout);
}

static struct op_error *note(struct op_task_watch *watch, uint32_t pid, enum knowledge knowledge)
{
	if (watch->processes.count >= MOST_PROCESSES)
		op_task_watch_forget(watch);
	OP_TRY_ALLOC(op_id_map_put(&watch->processes, pid, knowledge));
	return NULL;
}

static enum knowledge knowledge_of(const struct op_task_watch *watch, uint32_t pid)
{
	const uint32_t *known = op_id_map_find(&watch->processes, pid);
	return known ? *known : UNTOLD;
}

static struct op_inquiry inquiry_for(uint32_t pid, enum op_price price)
{
	struct op_inquiry inquiry = { .pid = pid, .price = price };
	op_live_user_of(pid, &inquiry.uid); // If it has gone, there is nothing to read.
	return inquiry;
}

static struct op_error *describe_or_defer(struct op_task_watch *watch, uint32_t pid,
					  enum op_price price, struct op_sink *sink)
{
	struct op_inquiry inquiry = inquiry_for(pid, price);
	bool was_read;
	op_id_map_remove(&watch->deferred, pid);
	OP_TRY(op_describe(&watch->scout, inquiry, sink, &was_read));
	OP_TRY(note(watch, pid, was_read ? MAPPED : UNTOLD));
	if (was_read)
		return NULL;
	// Meanwhile it has no mappings, since the ones that we knew may give false names.
	OP_TRY_ALLOC(op_id_map_put(&watch->deferred, pid, inquiry.uid));
	OP_TRY(op_live_describe_leader(pid, sink));
	return op_live_describe_owner(pid, sink);
}

struct op_error *op_task_watch_describe(struct op_task_watch *watch, uint32_t pid,
					struct op_sink *sink)
{
	return describe_or_defer(watch, pid, OP_PRICE_OF_ROUTINE, sink);
}

struct op_error *op_task_watch_describe_mappings(struct op_task_watch *watch, uint32_t pid,
						 uint32_t tid, struct op_sink *sink, uint64_t *cost)
{
	struct op_inquiry inquiry = inquiry_for(pid, OP_PRICE_ON_DEMAND);
	inquiry.mapper = tid;
	bool was_read;
	uint64_t before = watch->scout.spent;
	OP_TRY(op_describe(&watch->scout, inquiry, sink, &was_read));
	*cost = watch->scout.spent - before;
	return NULL;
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
		if (deferred && !op_scout_is_willing(&watch->scout, pid, *deferred))
			return NULL;
		OP_TRY(describe_or_defer(watch, pid, OP_PRICE_ON_DEMAND, sink));
		if (knowledge_of(watch, pid) == UNTOLD)
			return NULL;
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
		op_task_watch_forget(watch);
	return sink->take(sink, record);
}
