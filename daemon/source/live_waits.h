// Reads from /proc where a thread waits, without disturbing it.
#pragma once

#include "daemon/source/live_kernel.h"
#include "daemon/source/task_watch.h"

/** A zeroed one may be released. */
struct op_live_waits {
	uint32_t stack_bytes;
	uint64_t clock_offset;
	struct op_u64_map kernel_functions;
};

/** This takes some 50 ms, so do it before sampling starts. */
void op_live_waits_init(struct op_live_waits *waits, const struct op_live_kernel *kernel,
			uint32_t stack_bytes);
void op_live_waits_release(struct op_live_waits *waits);
/**
 * Pass a switch out that `was_found` through `tasks`. Its state is OP_RUNNABLE for a thread that
 * runs or could. There is none if the thread has ended, or cannot be read now.
 */
struct op_error *op_live_describe_wait(const struct op_live_waits *waits,
				       struct op_task_watch *tasks, uint32_t pid, uint32_t tid,
				       struct op_sink *sink);
