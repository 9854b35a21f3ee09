// Sits between a source and a sink, and fills in from /proc what the records leave out: a
// process's owner, and whole processes whose records were never seen or were lost.
#pragma once

#include "daemon/source/record.h"
#include "daemon/source/scout.h"

/** A zeroed one knows no process. */
struct op_task_watch {
	struct op_id_map processes; // By pid: what the sink has been told.
	struct op_id_map deferred;  // By pid: the user, of a process that could not be read yet.
	struct op_scout scout;
};

void op_task_watch_release(struct op_task_watch *watch);
/** Read each process again at its next sample. */
void op_task_watch_forget(struct op_task_watch *watch);
/** Tell the sink of a running process. */
struct op_error *op_task_watch_describe(struct op_task_watch *watch, uint32_t pid,
					struct op_sink *sink);
/** Only of its mappings, and only if they can be read now. *cost is the time that it took. */
struct op_error *op_task_watch_describe_mappings(struct op_task_watch *watch, uint32_t pid,
						 uint32_t tid, struct op_sink *sink,
						 uint64_t *cost);
/** Tell the sink of a process that is about to exec. */
struct op_error *op_task_watch_expect(struct op_task_watch *watch, uint32_t pid, uint64_t time,
				      struct op_sink *sink);
/** Pass a record on, after any that it needs. */
struct op_error *op_task_watch_pass(struct op_task_watch *watch, const struct op_record *record,
				    struct op_sink *sink);
