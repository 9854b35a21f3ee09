// Reads from /proc where a thread waits, without disturbing it.
#pragma once

#include "daemon/source/live_kernel.h"
#include "libutil/map.h"

/** A zeroed one may be released. */
struct op_live_waits {
	uint32_t stack_bytes;
	uint64_t clock_offset;
	struct op_u64_map kernel_functions;
	struct op_buffer stack;
};

/** This takes some 50 ms, so do it before sampling starts. */
void op_live_waits_init(struct op_live_waits *waits, const struct op_live_kernel *kernel,
			uint32_t stack_bytes);
void op_live_waits_release(struct op_live_waits *waits);
/**
 * A switch out that `was_found`, which lasts until the next call. Its state is OP_RUNNABLE for a
 * thread that runs or could. False if the thread has ended.
 */
bool op_live_find_wait(struct op_live_waits *waits, uint32_t pid, uint32_t tid,
		       struct op_record *ret);
