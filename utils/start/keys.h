// What each key does.
#pragma once

#include "utils/start/app.h"

struct op_error *op_app_press(struct op_app *app, int key);

/** The keys that matter most now, for the last row. */
const char *op_key_hints(const struct op_app *app);
extern const char op_key_help[];
