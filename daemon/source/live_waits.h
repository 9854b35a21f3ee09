// Reads from /proc where a thread waits, without disturbing it.
#pragma once

#include "daemon/source/live_kernel.h"
#include "libutil/map.h"

/** Zero it, and set the first three. */
struct op_live_waits {
	const struct op_live_kernel *kernel;
	uint32_t stack_bytes;
	uint64_t clock_offset;

	struct op_u64_map kernel_functions; // Read at the first need.
	struct op_buffer stack;
};

void op_live_waits_release(struct op_live_waits *waits);
/**
 * A switch out that `was_found`, which lasts until the next call. Its state is OP_RUNNABLE for a
 * thread that runs or could. False if the thread has ended.
 */
bool op_live_find_wait(struct op_live_waits *waits, uint32_t pid, uint32_t tid,
		       struct op_record *ret);
