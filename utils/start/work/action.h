// What the keys have opcontrol's library do, in a worker; and how things stand afterwards.
#pragma once

#include "libutil/notice.h"
#include "utils/start/work/sheet.h"

enum op_action_kind {
	OP_ACTION_STATUS,
	OP_ACTION_START,
	OP_ACTION_STOP,
	OP_ACTION_SHUTDOWN,
	OP_ACTION_RESET,
	OP_ACTION_SAVE,
	OP_ACTION_CHANGE_EVENT,
	OP_ACTION_TOGGLE_CALLERS,
	OP_ACTION_TOGGLE_WAITS,
};

struct op_action {
	enum op_action_kind kind;
	char *text; // The name to save as, or the spec of an event to add; or NULL.
	char *old;  // The chosen event that goes; or NULL.
};

struct op_action_request {
	const struct op_action *action;
	const char *dir;  // The one on the screen.
	bool follows_dir; // The status is of the directory that the settings name now.
	bool may_control;
};

/** It borrows from the bytes that it was read from. */
struct op_status {
	const char *dir;
	const char *description;
	uint64_t stamp; // Changes when the current session gets a segment, or loses one.
	pid_t pid;	// 0 with no daemon.
	bool is_sampling, has_pending, records_waits;
	uint32_t callers;
	struct op_sheet events; // Those of the next start.
};

/** The `run` of a task whose context is a request. A status follows even an action that failed. */
struct op_error *op_action_run(const void *request, const struct op_notices *notices,
			       struct op_buffer *out);
struct op_error *op_status_read(struct op_status *status, struct op_cursor in);
/** The chosen event that a row of the list of events is, or stands for; or NULL. */
const struct op_sheet_row *op_status_chosen(const struct op_status *status,
					    const struct op_sheet_row *row);
