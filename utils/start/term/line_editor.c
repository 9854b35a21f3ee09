#include "utils/start/term/line_editor.h"

#include <limits.h>
#include <wctype.h>

#define LONGEST_LINE 4096

static size_t start_of_last_character(const struct op_buffer *line)
{
	size_t last = 0;
	for (size_t at = 0; at < line->size;) {
		int size = mblen(op_buffer_text(line) + at, line->size - at);
		last = at;
		at += OP_MAX(size, 1);
	}
	return last;
}

static size_t start_of_last_word(const struct op_buffer *line)
{
	size_t at = line->size;
	while (at && line->data[at - 1] == ' ')
		at--;
	while (at && line->data[at - 1] != ' ')
		at--;
	return at;
}

void op_line_press(struct op_buffer *line, int key)
{
	char bytes[MB_LEN_MAX];
	int size = key > 0 && iswprint(key) ? wctomb(bytes, key) : 0;
	if (size > 0 && line->size < LONGEST_LINE)
		op_buffer_add(line, bytes, size);
	else if (key == OP_KEY(BACKSPACE))
		line->size = start_of_last_character(line);
	else if (key == OP_CONTROL('W'))
		line->size = start_of_last_word(line);
	else if (key == OP_CONTROL('U'))
		line->size = 0;
	if (line->data)
		line->data[line->size] = 0;
}

void op_line_draw(const struct op_buffer *line, struct op_pen pen)
{
	// Scrolling may stop a cell short, within a wide character.
	int width = op_width_of(op_buffer_text(line)), room = COLS - pen.column - 2;
	int skipped = OP_MAX(width - room, 0), end = pen.column + width - skipped;
	op_put_from(&pen, OP_REST, op_buffer_text(line), skipped);
	move(pen.row, end);
}
