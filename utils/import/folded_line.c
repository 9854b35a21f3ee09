#include "utils/import/folded_line.h"

#include <ctype.h>
#include <inttypes.h>

#define LINE_LIMIT (16 * OP_MIB)
#define MOST_NAMES 500000
#define FORM                                                                                    \
	"Give a perf.data file, or folded stacks in UTF-8: on each line, names joined by ';', " \
	"a space and a whole number."

void op_folded_line_release(struct op_folded_line *line)
{
	op_buffer_release(&line->text);
	op_string_vector_release(&line->names);
}

static bool ends_line(FILE *in, int byte)
{
	int next = byte == '\r' ? getc_unlocked(in) : '\n';
	if (next != '\n')
		ungetc(next, in);
	return byte == EOF || byte == '\n' || byte == '\r';
}

// getline() has no limit.
static struct op_error *read_text(struct op_folded_line *line)
{
	line->number++;
	line->text.size = 0;
	for (int byte; !ends_line(line->in, byte = getc_unlocked(line->in));) {
		if (!byte)
			return op_error_new(EINVAL, "it is not text");
		if (line->text.size == LINE_LIMIT)
			return op_error_new(E2BIG, "it is longer than the limit of %" PRIu64 " MB",
					    LINE_LIMIT / OP_MIB);
		op_buffer_add(&line->text, &(char){ (char)byte }, 1);
		OP_TRY_ALLOC(!line->text.failed);
	}
	return ferror(line->in) ? op_error_errno("cannot read it") : NULL;
}

static bool is_blank_or_comment(const char *text)
{
	text += strspn(text, " \t");
	return !*text || (*text == '#' && strchr(" \t", text[1]) && !strchr(text, ';'));
}

static struct op_error *parse(struct op_folded_line *line, char *text)
{
	char *word = text + strlen(text);
	while (word > text && isblank((unsigned char)word[-1]))
		*--word = 0;
	while (word > text && !isblank((unsigned char)word[-1]))
		word--;
	if (word == text)
		return op_error_new(EINVAL, "\"%.60s\" is not a stack and a count", text);
	if (word[strspn(word, "0123456789")] || !op_parse_u64(word, 10, &line->count))
		return op_error_new(EINVAL, "it ends in \"%.60s\", which is not a count", word);
	word[-1] = 0;
	line->names.count = 0;
	for (char *rest = op_trim(text); rest;) {
		char *name = strsep(&rest, ";");
		OP_TRY_ALLOC(!*name || op_string_vector_push(&line->names, name));
		if (line->names.count > MOST_NAMES)
			return op_error_new(E2BIG, "it is deeper than the limit of %d frames",
					    MOST_NAMES);
	}
	return NULL;
}

static struct op_error *read_line(struct op_folded_line *line)
{
	OP_TRY(read_text(line));
	line->bytes_read += line->text.size + 1;
	if (!line->text.size)
		return NULL;
	char *text = (char *)line->text.data;
	// Files that were joined have one each.
	text += op_byte_order_mark_size(text);
	return is_blank_or_comment(text) ? NULL : parse(line, text);
}

struct op_error *op_folded_line_next(struct op_folded_line *line)
{
	line->count = 0;
	while (!line->count && !feof(line->in)) {
		struct op_error *err = read_line(line);
		if (err)
			return op_error_advise(op_error_within(err, "line %" PRIu64, line->number),
					       FORM);
	}
	return NULL;
}
