// Runs another program, and hears its complaints.
#pragma once

#include "libutil/buffer.h"
#include "libutil/error.h"

/** Return when it has ended and its stderr is closed. Fails only if it could not be run. */
struct op_error *op_run_child(char *const *argv, struct op_buffer *its_stderr);
