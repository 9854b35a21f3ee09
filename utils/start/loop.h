// Waits for keys, signals and workers, and redraws.
#pragma once

#include "utils/start/app.h"

/** The terminal is as it was when this returns. *ending_signal is what ended it; or 0. */
struct op_error *op_app_run(struct op_app *app, int *ending_signal);
