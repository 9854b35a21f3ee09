// One piece of work in a process of its own. The screen never waits for it, it can be given up at
// any time, and its memory goes back when it ends. BFD would not do with threads.
#pragma once

#include "libutil/buffer.h"
#include "libutil/clock.h"
#include "libutil/notice.h"
#include "libutil/text.h"

struct op_task {
	/** In the new process, on its copy of `context`. What it adds to `out` is kept on an error.
	 */
	struct op_error *(*run)(const void *context, const struct op_notices *notices,
				struct op_buffer *out);
	const void *context;
	bool must_finish; // It changes something, and so goes on if we end.
};

/** A zeroed one is idle. */
struct op_worker {
	pid_t pid;
	int fd;
	uint64_t started; // On CLOCK_MONOTONIC.
	struct op_buffer received;
};

/** A zeroed one is empty. */
struct op_outcome {
	struct op_error *err;
	struct op_strings notices;
	struct op_cursor output; // Into `bytes`.
	struct op_buffer bytes;
	uint64_t cpu_time;
};

struct op_error *op_worker_start(struct op_worker *worker, struct op_task task);
/** Take what has come, without waiting. Once that is all, it is idle, and this fills *ret. */
bool op_worker_collect(struct op_worker *worker, struct op_outcome *ret);
/** Give up any work. */
void op_worker_release(struct op_worker *worker);
/** Leave the work to go on unwatched. */
void op_worker_let_go(struct op_worker *worker);

/** Its error, and then its notices, a line each. */
void op_outcome_describe(const struct op_outcome *outcome, struct op_buffer *out);
void op_outcome_release(struct op_outcome *outcome);

/** Readable when there is something to collect; -1 if it is idle. */
static inline int op_worker_fd(const struct op_worker *worker)
{
	return worker->pid ? worker->fd : -1;
}
