// The settings of the daemon that the service runs. It shares nothing with the one of opcontrol.
#pragma once

#include "libop/settings.h"

/** always-on.conf over the defaults. Even after an error, `settings` has a session directory. */
struct op_error *op_always_on_load(struct op_settings *settings);
/** Whether that daemon records in the absolute path `dir`. */
bool op_is_always_on_dir(const char *dir);
