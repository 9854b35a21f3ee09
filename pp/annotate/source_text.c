#include "pp/annotate/source_text.h"

#include "libutil/file.h"

#define SOURCE_LIMIT (128 * OP_MIB)

void op_source_text_release(struct op_source_text *text)
{
	op_buffer_release(&text->bytes);
	op_text_lines_release(&text->lines);
}

struct op_error *op_source_text_read(struct op_source_text *text, const char *path)
{
	OP_TRY(op_read_file(AT_FDCWD, path, SOURCE_LIMIT, &text->bytes));
	const char *at = op_buffer_text(&text->bytes), *end = at + text->bytes.size;
	at += op_byte_order_mark_size(at);
	while (at < end) {
		struct op_text_line line = { .text = at };
		while (at < end && *at != '\n' && *at != '\r')
			at++;
		line.length = at - line.text;
		OP_TRY_ALLOC(op_text_lines_push(&text->lines, line));
		at += op_starts_with(at, "\r\n") ? 2 : 1;
	}
	return NULL;
}
