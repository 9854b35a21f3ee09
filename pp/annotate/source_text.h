// The lines of a source file, numbered as a compiler numbers them.
#pragma once

#include "libutil/buffer.h"
#include "libutil/error.h"
#include "libutil/vector.h"

/** With no line end, and no NUL after it. */
struct op_text_line {
	const char *text;
	size_t length;
};
OP_DEFINE_VECTOR(op_text_lines, struct op_text_line)

/** A zeroed one is empty. */
struct op_source_text {
	struct op_buffer bytes;
	struct op_text_lines lines; // The first is line 1.
};

/** LF, CRLF and CR all end a line, and a byte order mark is dropped. */
struct op_error *op_source_text_read(struct op_source_text *text, const char *path);
void op_source_text_release(struct op_source_text *text);
