// A line of text as it is typed.
#pragma once

#include "libutil/buffer.h"
#include "utils/start/term/draw.h"

/** Characters are added at the end. Backspace, Ctrl-W and Ctrl-U take some away. */
void op_line_press(struct op_buffer *line, int key);
/** Its end stays in view, with the terminal's cursor behind it. */
void op_line_draw(const struct op_buffer *line, struct op_pen pen);
