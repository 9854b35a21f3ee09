// Rows with a cursor, which scroll and can be searched.
#pragma once

#include "utils/start/term/draw.h"
#include "utils/start/work/sheet.h"

OP_DEFINE_VECTOR(op_row_pointers, const struct op_sheet_row *)

/** A zeroed one is empty. */
struct op_list {
	struct op_row_pointers rows; // Borrowed, so it is filled anew before each use.
	size_t at, top;
	uint64_t followed; // The key of the row that the cursor stays on as rows move; or 0.
	int shift, height; // The cells scrolled to the right, and the rows last drawn.
	bool wants_centring;
	char *search; // Words that a row must all have; or NULL.
};

void op_list_release(struct op_list *list);
/** `more` may be NULL. */
void op_list_fill(struct op_list *list, const struct op_sheet *sheet, const struct op_sheet *more);
/** NULL if there is none. */
const struct op_sheet_row *op_list_current(const struct op_list *list);
/** Put the cursor there, in the middle of the screen. */
void op_list_jump(struct op_list *list, size_t index);
/** False if it is no key that moves. */
bool op_list_press(struct op_list *list, int key);

struct op_row_painter {
	/** For all but headings. It fills the row. */
	void (*paint)(const void *context, struct op_pen pen, const struct op_sheet_row *row,
		      int shift);
	const void *context;
};

void op_list_draw(struct op_list *list, struct op_area area, struct op_row_painter painter);
/** A mask that a search finds may be without its event, and is then named in full. */
const char *op_list_label(const struct op_list *list, const struct op_sheet_row *row);
/** The cells of the widest label, within bounds. */
int op_list_label_width(const struct op_list *list, int least, int most);
