// /tmp/perf-PID.map: a line of "START SIZE NAME" for each function, with the numbers in hex.
#include <ctype.h>

#include "daemon/jit/format.h"
#include "libutil/text.h"

#define LINE_LIMIT (64 * OP_KIB)
#define CODE_LIMIT (32 * OP_MIB) // For one look at the file.

static bool take_number(char **rest, uint64_t *ret)
{
	char *word = *rest ? strsep(rest, " \t") : NULL;
	if (*rest)
		*rest += strspn(*rest, " \t");
	return word && isxdigit((unsigned char)*word) && op_parse_u64(word, 16, ret);
}

static void take_line(struct op_jit_parser *parser, char *line, struct op_jit_window time)
{
	struct op_jit_record record = { .kind = OP_JIT_LOAD, .time = time };
	line = op_trim(line + op_byte_order_mark_size(line));
	if (!*line)
		return;
	if (!take_number(&line, &record.start) || !take_number(&line, &record.size) ||
	    record.start + record.size < record.start) {
		op_jit_note_fault(parser, "has lines that are not START SIZE NAME");
		return;
	}
	record.key = record.start;
	record.name = line;
	if (!line || !record.size)
		return;
	OP_SCOPED(op_buffer) code = { 0 };
	if (parser->memory && parser->out->size < CODE_LIMIT) {
		op_jit_memory_read(parser->memory, record.start, record.size, &code);
		record.elf_machine = parser->memory->elf_machine;
		record.data = op_buffer_cursor(&code);
	}
	op_jit_emit(parser, &record);
}

bool op_parse_perf_map(struct op_jit_parser *parser, struct op_cursor *in)
{
	const char *text = (const char *)in->data + in->pos;
	size_t left = op_cursor_left(in);
	size_t length = 0;
	while (length < left && text[length] != '\n' && text[length] != '\r')
		length++;
	bool is_ended = length < left;
	if (length > LINE_LIMIT) {
		parser->fault = "has a line of over 64 KB";
		parser->is_lost = true;
	}
	if (parser->is_lost || (!is_ended && !parser->is_final))
		return false;
	bool is_crlf = left - length >= 2 && memcmp(text + length, "\r\n", 2) == 0;
	op_cursor_take(in, length + is_ended + is_crlf);
	OP_AUTO_FREE char *line = strndup(text, length);
	parser->out->failed |= !line;
	if (line)
		take_line(parser, line, op_jit_time_of_writing(parser, in));
	return true;
}
