#include "daemon/source/task_watch.h"

#include "daemon/source/live_tasks.h"

enum knowledge {
	UNTOLD,
	MAPPED,
	OWNED_AT_SWITCH, // A process first switches at once, so this may not last.
	OWNED,
};

// Ended processes stay for their last samples. Past this many we start afresh from /proc.
#define MOST_PROCESSES 150000

void op_task_watch_release(struct op_task_watch *watch)
{
	op_id_map_release(&watch->processes);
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

// As late as this, because servers change their user after the fork, and most processes never
// get a sample.
static struct op_error *prepare_for_sample(struct op_task_watch *watch, uint32_t pid,
					   enum knowledge wanted, struct op_sink *sink)
{
	enum knowledge knowledge = knowledge_of(watch, pid);
	if (knowledge >= wanted)
		return NULL;
	if (knowledge == UNTOLD)
		OP_TRY(op_live_describe_process(pid, sink));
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
