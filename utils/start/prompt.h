// Asks for a line on the last row, and acts on the answer.
#pragma once

#include "utils/start/app.h"

struct op_error *op_prompt_for_search(struct op_app *app);
/** For a reset or a start. The app's message should say what is at stake. */
void op_prompt_to_confirm(struct op_app *app, enum op_action_kind action);
/** For the action's text. `old` is as in struct op_action, and the line starts out as that. */
struct op_error *op_prompt_for_argument(struct op_app *app, const char *label,
					enum op_action_kind action, const char *old);
struct op_error *op_prompt_press(struct op_app *app, int key);
