// The text log beside the sessions. A log that cannot be written stops no recording.
#pragma once

#include "daemon/journal.h"

#define OP_DAEMON_LOG "oprofiled.log"
#define OP_OPERF_LOG "operf.log"

/** Append one line, after the date. */
void op_log(int fd, const char *format, ...) OP_PRINTF(2, 3);
void op_log_totals(int fd, const struct op_totals *totals);
