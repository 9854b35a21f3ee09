// How a library tells the user something without printing: its caller decides where lines go.
#pragma once

#include "libutil/error.h"

struct op_activity;

struct op_notices {
	void (*say)(void *context, const char *line);
	void *context;
	/** Hears when an activity of progress.h opens and closes. May be NULL. */
	void (*watch)(void *context, struct op_activity *activity, bool is_open);
};

/** Pass on one line, with no newline. `notices` may be NULL. */
void op_notify(const struct op_notices *notices, const char *format, ...) OP_PRINTF(2, 3);
/** Those about lost samples are in capitals, as the original's were. */
bool op_is_warning(const char *line);
/** Pass on an error that the work survives, as a warning, and free it. Accepts NULL. */
void op_notify_error(const struct op_notices *notices, struct op_error *err);
