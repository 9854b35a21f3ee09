// Reaches the daemon of a session directory, and starts one.
#pragma once

#include "daemon/protocol.h"
#include "libutil/notice.h"

struct op_daemon_state {
	bool exists;
	bool is_sampling;
	pid_t pid;
	char first_event[256];	// As a spec.
	char description[4096]; // Of the source and the real events, in lines.
};

/** Make a request, and wait for the answer. That there is no daemon is no error. */
struct op_error *op_daemon_ask(const char *session_dir, const struct op_message *request,
			       const struct op_notices *notices, struct op_daemon_state *ret);
/** Whether a daemon listens there, be it stuck or not. */
bool op_daemon_exists(const char *session_dir);
/** Start the oprofiled that lies beside this program, with sampling off. */
struct op_error *op_daemon_launch(const char *session_dir);
/** End the daemon, by force if need be, and return when it is gone. */
struct op_error *op_daemon_end(const char *session_dir, const struct op_notices *notices,
			       bool *existed);
