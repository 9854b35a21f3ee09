#include "utils/control/turn.h"

#include <poll.h>
#include <sys/file.h>

#include "libop/daemonrc.h"
#include "libutil/file.h"
#include "libutil/progress.h"

// Longer than any action waits for a daemon that is stuck.
#define PATIENCE_SECONDS 90
#define PAUSE_MILLISECONDS 10

struct op_error *op_turn_take(struct op_turn *turn, const struct op_notices *notices)
{
	OP_AUTO_FREE char *path = op_config_path(".lock");
	OP_TRY_ALLOC(path);
	op_error_free(op_make_directories(op_config_dir(), 0755));
	// Whoever could open it could keep root waiting.
	turn->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
	turn->is_taken = turn->fd >= 0;
	// Then no setting can be saved either, and a daemon can still be stopped.
	if (!turn->is_taken)
		return NULL;
	OP_ACTIVITY(waiting, notices, .what = "Waiting for another opcontrol");
	for (int waited = 0; flock(turn->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
	     waited += PAUSE_MILLISECONDS) {
		if (waited > PATIENCE_SECONDS * 1000)
			return op_error_advise(
				op_error_new(EBUSY, "another opcontrol has held %s for %d seconds",
					     path, PATIENCE_SECONDS),
				"Let it go on if it is suspended, or end it; `lslocks` names it.");
		poll(NULL, 0, PAUSE_MILLISECONDS);
	}
	return NULL;
}

void op_turn_release(struct op_turn *turn)
{
	if (turn->is_taken)
		op_close(&turn->fd);
	turn->is_taken = false;
}
