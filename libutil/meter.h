// The line on a terminal that shows what a tool is busy with. A thread redraws it, so it moves
// while the work is held up inside another library or a system call.
#pragma once

#include <pthread.h>

#include "libutil/progress.h"

/** Start with OP_METER_INIT. It holds a thread and a descriptor only while an activity is open. */
struct op_meter {
	pthread_mutex_t lock;
	pthread_cond_t has_ended;
	pthread_t painter;
	bool has_painter, is_drawn;
	int terminal; // A copy of stderr, which is redirected at times to silence a library.
	struct op_activity *innermost;
	uint64_t busy_since, idle_since;
};

#define OP_METER_INIT                                                                    \
	{                                                                                \
		.lock = PTHREAD_MUTEX_INITIALIZER, .has_ended = PTHREAD_COND_INITIALIZER \
	}

/** What `watch` of struct op_notices does. */
void op_meter_watch(struct op_meter *meter, struct op_activity *activity, bool is_open);
/** Wipe the line, and keep it away until op_meter_resume(). */
void op_meter_pause(struct op_meter *meter);
void op_meter_resume(struct op_meter *meter);
