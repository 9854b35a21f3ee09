// What opcontrol prints. Scripts read its stdout, so those lines are the original's.
#pragma once

#include "utils/control/control.h"

struct op_error *op_print_events(void);
void op_print_start(const struct op_control *control, const struct op_daemon_state *state,
		    bool launched, bool sampling);
void op_print_status(const struct op_control *control, const struct op_daemon_state *state);
