// operf --repeat: one recording for each run of the command, all in one session.
#pragma once

#include "utils/operf_run.h"

/** The outcome is that of the last run. It ends early on a signal, or after a run that differs. */
struct op_error *op_run_repeatedly(struct op_run_request *request, struct op_run_outcome *outcome);
