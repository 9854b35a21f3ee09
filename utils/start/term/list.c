#include "utils/start/term/list.h"

#include "libutil/text.h"

#define SHIFT_CELLS 16
#define MOST_SHIFT 8192
#define MEASURED_ROWS 200

void op_list_release(struct op_list *list)
{
	op_row_pointers_release(&list->rows);
	free(list->search);
	*list = (struct op_list){ 0 };
}

static bool matches(const struct op_sheet_row *row, const char *search)
{
	OP_AUTO_FREE char *words = search ? strdup(search) : NULL;
	for (char *rest = words; rest;) {
		const char *word = strsep(&rest, " ");
		if (!strcasestr(row->text, word) && !strcasestr(row->label, word) &&
		    (row->kind == OP_SHEET_FUNCTION || !strcasestr(row->value, word)))
			return false;
	}
	return true;
}

static void add_matches(struct op_list *list, const struct op_sheet *sheet)
{
	const struct op_sheet_row *heading = NULL; // A search shows it only above a match.
	OP_VECTOR_FOR_EACH(row, &sheet->rows) {
		if (list->search && row->kind == OP_SHEET_HEADING) {
			heading = row;
		} else if (matches(row, list->search)) {
			if ((heading && !op_row_pointers_push(&list->rows, OP_TAKE(heading))) ||
			    !op_row_pointers_push(&list->rows, row))
				return;
		}
	}
}

static bool is_heading(const struct op_list *list, size_t index)
{
	return list->rows.items[index]->kind == OP_SHEET_HEADING;
}

// To the nearest row that is no heading, by choice in that direction.
static void settle(struct op_list *list, bool backwards)
{
	if (!list->rows.count)
		return;
	size_t last = list->rows.count - 1;
	list->at = OP_MIN(list->at, last);
	for (int turn = 0; turn < 2; turn++, backwards = !backwards)
		while (is_heading(list, list->at) && list->at != (backwards ? 0 : last))
			list->at += backwards ? -1 : 1;
}

void op_list_fill(struct op_list *list, const struct op_sheet *sheet, const struct op_sheet *more)
{
	list->rows.count = 0;
	add_matches(list, sheet);
	if (more)
		add_matches(list, more);
	// A function can be among both the callers and the callees.
	bool is_there =
		list->at < list->rows.count && list->rows.items[list->at]->key == list->followed;
	for (size_t i = 0; list->followed && !is_there && i < list->rows.count; i++)
		if ((is_there = list->rows.items[i]->key == list->followed))
			list->at = i;
	settle(list, false);
}

const struct op_sheet_row *op_list_current(const struct op_list *list)
{
	return list->at < list->rows.count && !is_heading(list, list->at) ?
		       list->rows.items[list->at] :
		       NULL;
}

void op_list_jump(struct op_list *list, size_t index)
{
	list->at = index;
	list->wants_centring = true;
}

bool op_list_press(struct op_list *list, int key)
{
	size_t before = list->at, page = OP_MAX(list->height - 1, 1);
	switch (key) {
	case OP_KEY(LEFT):
		list->shift = OP_MAX(list->shift - SHIFT_CELLS, 0);
		return true;
	case OP_KEY(RIGHT):
		list->shift = OP_MIN(list->shift + SHIFT_CELLS, MOST_SHIFT);
		return true;
	case OP_KEY(UP):
	case 'k':
		list->at -= !!list->at;
		break;
	case OP_KEY(DOWN):
	case 'j':
		list->at++;
		break;
	case OP_KEY(PPAGE):
		list->at -= OP_MIN(list->at, page);
		list->top -= OP_MIN(list->top, page);
		break;
	case OP_KEY(NPAGE):
		list->at += page;
		list->top += page;
		break;
	case OP_KEY(HOME):
		list->at = list->top = 0;
		break;
	case OP_KEY(END):
		list->at = list->rows.count;
		break;
	default:
		return false;
	}
	settle(list, list->at < before);
	const struct op_sheet_row *row = op_list_current(list);
	list->followed = row && list->at ? row->key : 0;
	return true;
}

static void scroll_to_cursor(struct op_list *list)
{
	size_t height = list->height, count = list->rows.count;
	if (list->wants_centring)
		list->top = list->at - OP_MIN(list->at, height / 2);
	list->wants_centring = false;
	size_t above = 0;
	while (above < list->at && list->at < count && is_heading(list, list->at - above - 1))
		above++;
	list->top = OP_MIN(list->top, list->at - above);
	list->top = OP_MAX(list->top + height, list->at + 1) - height;
	list->top = OP_MIN(list->top, count - OP_MIN(count, height));
}

void op_list_draw(struct op_list *list, struct op_area area, struct op_row_painter painter)
{
	list->height = OP_MAX(area.height, 1);
	scroll_to_cursor(list);
	for (size_t i = list->top; i < list->rows.count && area.height > 0; i++) {
		struct op_pen pen = op_take_row(&area);
		const struct op_sheet_row *row = list->rows.items[i];
		if (row->kind == OP_SHEET_HEADING) {
			attrset(A_BOLD);
			op_put_from(&pen, OP_REST, row->text, list->shift);
			continue;
		}
		attrset(i == list->at ? A_REVERSE : A_NORMAL);
		op_put(&pen, 1, i == list->at ? ">" : "");
		painter.paint(painter.context, pen, row, list->shift);
	}
	attrset(A_NORMAL);
}

const char *op_list_label(const struct op_list *list, const struct op_sheet_row *row)
{
	return list->search && row->kind == OP_SHEET_CHOICE ? row->value : row->label;
}

int op_list_label_width(const struct op_list *list, int least, int most)
{
	int width = least;
	size_t first = list->at - OP_MIN(list->at, MEASURED_ROWS / 2);
	for (size_t i = first; i < OP_MIN(list->rows.count, first + MEASURED_ROWS); i++) {
		int needed = op_width_of(op_list_label(list, list->rows.items[i]));
		width = OP_MAX(width, needed);
	}
	return OP_MIN(width, most);
}
