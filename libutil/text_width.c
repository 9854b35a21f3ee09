#include "libutil/text_width.h"

#include <string.h>
#include <wchar.h>

#include "libutil/auto.h"
#include "libutil/buffer_stream.h"

char *op_printable(const char *text)
{
	OP_SCOPED(op_buffer) printed = { 0 };
	FILE *out = op_buffer_open_stream(&printed);
	if (!out)
		return NULL;
	op_print_text(out, text, OP_ESCAPE_AS_HEX);
	return op_buffer_close_stream(&printed, out) ? strdup(op_buffer_text(&printed)) : NULL;
}

// Pass over one character, and give its width.
static size_t take(const char **text)
{
	wchar_t character = 0;
	size_t size = mbrtowc(&character, *text, strnlen(*text, 4), &(mbstate_t){ 0 });
	*text += size <= 4 ? size : 1;
	int width = wcwidth(character);
	return width < 0 ? 2 : width; // One that is newer than libc may be wide.
}

size_t op_text_width(const char *text)
{
	size_t width = 0;
	while (*text)
		width += take(&text);
	return width;
}

size_t op_text_fit(const char *text, size_t columns)
{
	const char *end = text, *next = text;
	for (size_t width = 0; *next && (width += take(&next)) <= columns;)
		end = next;
	return end - text;
}

const char *op_text_tail(const char *text, size_t columns)
{
	for (size_t width = op_text_width(text); width > columns;)
		width -= take(&text);
	return text;
}
