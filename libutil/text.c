#include "libutil/text.h"

#include <ctype.h>
#include <inttypes.h>

#include "libutil/buffer.h"

char *op_vformat(const char *format, va_list arguments)
{
	char *text;
	return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

char *op_format(const char *format, ...)
{
	return OP_FORMAT_ARGUMENTS(format);
}

bool op_set_string(char **place, const char *text)
{
	char *copy = text ? strdup(text) : NULL;
	if (text && !copy)
		return false;
	free(*place);
	*place = copy;
	return true;
}

char *op_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	size_t length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = 0;
	return text;
}

const char *op_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

bool op_parse_u64(const char *text, int base, uint64_t *ret)
{
	const char *const blanks = " \t\r\n";
	text += strspn(text, blanks);
	if (!isxdigit((unsigned char)*text)) // strtoull would take a sign.
		return false;
	char *end;
	errno = 0;
	*ret = strtoull(text, &end, base);
	return !errno && end != text && !end[strspn(end, blanks)];
}

struct op_error *op_parse_number(const char *what, const char *text, uint64_t least, uint64_t most,
				 uint64_t *ret)
{
	if (op_parse_u64(text, strpbrk(text, "xX") ? 16 : 10, ret) && *ret >= least && *ret <= most)
		return NULL;
	return op_error_advise(op_error_new(EINVAL, "%s cannot be \"%s\"", what, text),
			       "Give a whole number from %" PRIu64 " to %" PRIu64 ".", least, most);
}

void op_strings_release(struct op_strings *strings)
{
	OP_VECTOR_FOR_EACH(text, &strings->list)
		free(*text);
	op_string_vector_release(&strings->list);
}

const char *op_strings_keep(struct op_strings *strings, const char *text)
{
	char *copy = strdup(text);
	if (copy && op_string_vector_push(&strings->list, copy))
		return copy;
	free(copy);
	return NULL;
}

bool op_strings_add(struct op_strings *strings, const char *text)
{
	return op_strings_keep(strings, text);
}

bool op_strings_printf(struct op_strings *strings, const char *format, ...)
{
	OP_AUTO_FREE char *text = OP_FORMAT_ARGUMENTS(format);
	return text && op_strings_add(strings, text);
}

bool op_strings_has(const struct op_strings *strings, const char *text)
{
	OP_VECTOR_FOR_EACH(item, &strings->list)
		if (strcmp(*item, text) == 0)
			return true;
	return false;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void op_strings_sort(struct op_strings *strings)
{
	op_string_vector_sort(&strings->list, compare_strings);
}

bool op_strings_split(struct op_strings *strings, const char *list)
{
	OP_AUTO_FREE char *item = calloc(strlen(list) + 1, 1);
	if (!item)
		return false;
	for (size_t length = 0;; list++) {
		if (*list && *list != ',') {
			list += list[0] == '\\' && list[1] == ',';
			item[length++] = *list;
			continue;
		}
		item[length] = 0;
		length = 0;
		const char *trimmed = op_trim(item);
		if (*trimmed && !op_strings_add(strings, trimmed))
			return false;
		if (!*list)
			return true;
	}
}

char *op_escape_commas(const char *text)
{
	OP_SCOPED(op_buffer) item = { 0 };
	for (; *text; text++)
		op_buffer_printf(&item, "%s%c", *text == ',' ? "\\" : "", *text);
	return item.failed ? NULL : strdup(op_buffer_text(&item));
}

char *op_strings_join(const struct op_strings *strings, const char *separator)
{
	OP_SCOPED(op_buffer) joined = { 0 };
	for (size_t i = 0; i < strings->list.count; i++)
		op_buffer_printf(&joined, "%s%s", i ? separator : "", strings->list.items[i]);
	return joined.failed ? NULL : strdup(op_buffer_text(&joined));
}
