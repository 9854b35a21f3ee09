#include "utils/start/term/draw.h"

#include <wchar.h>
#include <wctype.h>

#include "libutil/text.h"
#include "libutil/text_width.h"

#define TAB_CELLS 8
#define ELLIPSIS 0x2026

OP_DEFINE_VECTOR(characters, wchar_t)

struct run {
	const wchar_t *start, *end;
};

// Terminals disagree on the width of the others, and some of those turn the text around.
static bool has_sure_width(wchar_t character)
{
	bool selects_variant = character >= 0xfe00 && character <= 0xfe0f;
	return wcwidth(character) > 0 ||
	       (!wcwidth(character) && iswctype(character, wctype("combining")) &&
		!selects_variant);
}

static int width_of_run(struct run run)
{
	return run.start < run.end ? wcswidth(run.start, run.end - run.start) : 0;
}

static struct run run_of(const struct characters *characters)
{
	return characters->count ?
		       (struct run){ characters->items, characters->items + characters->count } :
		       (struct run){ 0 };
}

static bool add_piece(struct characters *out, const char *piece)
{
	OP_AUTO_FREE char *printable = op_printable(piece);
	if (!printable)
		return false;
	size_t size = strlen(printable);
	OP_AUTO_FREE wchar_t *wide = calloc(size + 1, sizeof(*wide));
	bool is_added = wide && mbstowcs(wide, printable, size) <= size;
	for (const wchar_t *at = wide; is_added && *at; at++) {
		wchar_t shown[16] = { *at };
		// A combining mark needs a character of its own text to sit on.
		if (!has_sure_width(*at) || (at == wide && !wcwidth(*at)))
			swprintf(shown, OP_COUNT(shown), L"<U+%04X>", (unsigned int)*at);
		for (const wchar_t *each = shown; *each; each++)
			is_added &= characters_push(out, *each);
	}
	return is_added;
}

// Out of memory, the text is cut short.
static struct characters widen(const char *text, size_t length)
{
	struct characters out = { 0 };
	OP_AUTO_FREE char *copy = strndup(text, length);
	for (char *rest = copy; rest && add_piece(&out, strsep(&rest, "\t"));) {
		int spaces = rest ? TAB_CELLS - width_of_run(run_of(&out)) % TAB_CELLS : 0;
		while (spaces > 0 && characters_push(&out, L' '))
			spaces--;
	}
	return out;
}

// The longest start of it that fits.
static struct run fit(struct run run, int width)
{
	const wchar_t *end = run.start;
	while (end < run.end && (width -= wcwidth(*end)) >= 0)
		end++;
	return (struct run){ run.start, end };
}

// ncurses looks for a terminator even where it is given a length.
static void put_character(wchar_t character)
{
	addwstr(((const wchar_t[]){ character, 0 }));
}

static void put_run(struct op_pen *pen, int width, struct run run, bool goes_on)
{
	int room = COLS - pen->column;
	width = width == OP_REST ? room : OP_MIN(width, room);
	if (width <= 0)
		return;
	bool is_cut = goes_on || fit(run, width).end < run.end;
	run = fit(run, width - is_cut);
	move(pen->row, pen->column);
	for (const wchar_t *at = run.start; at < run.end; at++)
		put_character(*at);
	if (is_cut)
		put_character(MB_CUR_MAX > 1 && wcwidth(ELLIPSIS) == 1 ? ELLIPSIS : L'~');
	for (int filled = width_of_run(run) + is_cut; filled < width; filled++)
		addch(' ');
	pen->column += width;
}

void op_put_from(struct op_pen *pen, int width, const char *text, int skipped)
{
	OP_SCOPED(characters) characters = widen(text, strlen(text));
	struct run run = run_of(&characters);
	run.start = fit(run, skipped).end;
	put_run(pen, width, run, false);
}

void op_put(struct op_pen *pen, int width, const char *text)
{
	op_put_from(pen, width, text, 0);
}

void op_put_end(struct op_pen *pen, int width, const char *text)
{
	width = width == OP_REST ? COLS - pen->column : width;
	int excess = op_width_of(text) - width;
	if (excess > 0 && width > 1) {
		put_run(pen, 1, (struct run){ 0 }, true);
		// Skipping may stop a cell short, within a wide character.
		op_put_from(pen, width - 1, text, excess + 2);
	} else {
		op_put(pen, width, text);
	}
}

void op_putf(struct op_pen *pen, const char *format, ...)
{
	OP_AUTO_FREE char *text = OP_FORMAT_ARGUMENTS(format);
	if (text)
		op_put(pen, op_width_of(text), text);
}

int op_width_of(const char *text)
{
	OP_SCOPED(characters) characters = widen(text, strlen(text));
	return width_of_run(run_of(&characters));
}

static struct run take_row_of(struct run *rest)
{
	struct run row = fit(*rest, OP_MAX(COLS, 2));
	const wchar_t *space = row.end;
	while (row.end < rest->end && space > row.start && *space != L' ')
		space--;
	row.end = space > row.start ? space : row.end;
	rest->start = row.end;
	while (rest->start < rest->end && *rest->start == L' ')
		rest->start++;
	return row;
}

int op_put_wrapped(struct op_area area, const char *text, int skipped)
{
	int rows = 0;
	while (*text) {
		size_t length = strcspn(text, "\n");
		OP_SCOPED(characters) characters = widen(text, length);
		struct run rest = run_of(&characters);
		text += length + !!text[length];
		do {
			struct run row = take_row_of(&rest);
			int at = rows++ - skipped;
			if (at >= 0 && at < area.height)
				put_run(&(struct op_pen){ .row = area.top + at }, OP_REST, row,
					at == area.height - 1 && (*text || rest.start < rest.end));
		} while (rest.start < rest.end);
	}
	return rows;
}
