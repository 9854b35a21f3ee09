// The columns of each kind of list.
#pragma once

#include "utils/start/app.h"

/** The top page's rows, below their headings. */
void op_draw_table(struct op_app *app, struct op_area area);
