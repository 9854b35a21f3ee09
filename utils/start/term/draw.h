// Puts any bytes on the screen as text, in exactly the cells that they are given.
#pragma once

#include "utils/start/term/terminal.h"

/** Whole rows of the screen. */
struct op_area {
	int top, height;
};

/** Where the next text goes, in one row. */
struct op_pen {
	int row, column;
};

#define OP_REST (-1) // As a width: all that is left of the row.

/** Fill `width` cells, with a mark if the text is cut. It starts `skipped` cells in. */
void op_put_from(struct op_pen *pen, int width, const char *text, int skipped);
void op_put(struct op_pen *pen, int width, const char *text);
/** If it is cut, then at its start. */
void op_put_end(struct op_pen *pen, int width, const char *text);
/** Take as many cells as the text needs. */
void op_putf(struct op_pen *pen, const char *format, ...) OP_PRINTF(2, 3);
int op_width_of(const char *text);

/** Break it at newlines and between words, from its row `skipped` on. Gives all the rows it has. */
int op_put_wrapped(struct op_area area, const char *text, int skipped);

static inline int op_height_of(const char *text)
{
	return op_put_wrapped((struct op_area){ 0 }, text, 0);
}

static inline struct op_area op_take_last_rows(struct op_area *area, int height)
{
	height = OP_MAX(OP_MIN(height, area->height), 0);
	area->height -= height;
	return (struct op_area){ area->top + area->height, height };
}

static inline struct op_pen op_take_row(struct op_area *area)
{
	area->height--;
	return (struct op_pen){ .row = area->top++ };
}
