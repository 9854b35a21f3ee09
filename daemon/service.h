// The daemon's state, and what each request does to it.
#pragma once

#include "daemon/caretaker.h"

struct op_service {
	struct op_session_dir *dir;
	int log_fd;
	struct op_notices notices;	   // To the log, and to the listener.
	struct op_notices tracer;	   // To the log alone.
	const struct op_notices *listener; // Whoever asked for what is being done. May be NULL.

	struct op_settings settings;
	unsigned int trace_topics;
	struct op_recorder *recorder; // NULL while sampling is off.
	struct op_caretaker caretaker;
	struct op_buffer first_event, description; // Of the source, as it was last opened.
	struct op_error *breakdown; // Why sampling ended unasked, until somebody has been told.
};

/** Lock the session directory, and write `lock` and `abi` in it. Takes `settings`. */
struct op_error *op_service_open(struct op_service *service, struct op_settings *settings);
void op_service_release(struct op_service *service);

/** Take over new settings, unless they fail. If sampling is on, it goes on in a new segment. */
struct op_error *op_service_configure(struct op_service *service, const char *daemonrc, bool start);
struct op_error *op_service_start(struct op_service *service);
struct op_error *op_service_stop(struct op_service *service);
struct op_error *op_service_dump(struct op_service *service);
struct op_error *op_service_reset(struct op_service *service);
struct op_error *op_service_save(struct op_service *service, const char *name);
/** Close the segment and the log, and open them again by name. */
struct op_error *op_service_reopen(struct op_service *service);

/** Record, or just wait, until one of `fds` is ready or a moment has passed. */
void op_service_run(struct op_service *service, struct pollfd *fds, size_t count);
