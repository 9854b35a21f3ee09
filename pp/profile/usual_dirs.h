// Where a report looks when it is given no session directory.
#pragma once

#include "libop/time_range.h"
#include "libutil/notice.h"

#define OP_HOW_TO_RECORD                                                                      \
	"Record with `operf COMMAND` or `opcontrol --start`, or name another directory with " \
	"--session-dir."

struct op_dir_wish {
	const char *role; // What a notice calls the directory, or NULL for no such notice.
	// The time that is wanted of whichever current session has it. May be NULL.
	const struct op_time_range *range;
};

/** A notice names any other that may be the one meant. The caller frees *ret. */
struct op_error *op_choose_usual_dir(struct op_dir_wish wish, const struct op_notices *notices,
				     char **ret);
void op_say_which_dir(const char *dir, const char *role, const struct op_notices *notices);
