// Lays the screen out, at whatever size it has.
#pragma once

#include "utils/start/app.h"

/** It also scrolls the top page, to keep its cursor in view. */
void op_draw_screen(struct op_app *app);
