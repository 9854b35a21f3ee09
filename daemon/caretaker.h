// Runs the upkeep of the daemon's session from time to time, on a thread of its own.
#pragma once

#include <pthread.h>

#include "daemon/recorder.h"
#include "libdb/upkeep.h"

/** Zero it, and set upkeep.dir. */
struct op_caretaker {
	struct op_upkeep upkeep; // The thread's, while that runs.
	struct op_error *err;
	pthread_t thread;
	bool is_running, was_failing;
	uint64_t due_at;
};

void op_caretaker_release(struct op_caretaker *caretaker);
/** Take the results of a pass, or start one if that is due. `recorder` may be NULL. */
void op_caretaker_tend(struct op_caretaker *caretaker, struct op_keep keep,
		       struct op_recorder *recorder, const struct op_notices *notices);
/** End any pass, since the session or the settings are about to change. The next is due at once. */
void op_caretaker_interrupt(struct op_caretaker *caretaker);
