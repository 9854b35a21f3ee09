// Strings, lists of them, and numbers as people type them.
#pragma once

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "libutil/error.h"
#include "libutil/vector.h"

/** A new string, or NULL when out of memory. */
char *op_format(const char *format, ...) OP_PRINTF(1, 2);
char *op_vformat(const char *format, va_list arguments) OP_PRINTF(1, 0);

/** In a variadic function whose last named parameter is `format`: the formatted string. */
#define OP_FORMAT_ARGUMENTS(format)                           \
	({                                                    \
		va_list arguments_;                           \
		va_start(arguments_, format);                 \
		char *text_ = op_vformat(format, arguments_); \
		va_end(arguments_);                           \
		text_;                                        \
	})

/** Replace the owned string *place by a copy of `text`, or by NULL. False when out of memory. */
OP_MUST_CHECK bool op_set_string(char **place, const char *text);

static inline bool op_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool op_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/** The length of the byte order mark that some editors put before UTF-8 text, or 0. */
static inline size_t op_byte_order_mark_size(const char *text)
{
	return op_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
}

/** Cut white space from both ends, in place. */
char *op_trim(char *text);
/** What follows the last slash. */
const char *op_base_name(const char *path);

/** The whole of `text` as a number. Base 0 takes decimal, 0x hex and 0 octal. */
bool op_parse_u64(const char *text, int base, uint64_t *ret);
/** As op_parse_u64(), in decimal or 0x hex, with an error that calls the value `what`. */
struct op_error *op_parse_number(const char *what, const char *text, uint64_t least, uint64_t most,
				 uint64_t *ret);

/** Pass over the hex digits at *text. Lists of kernel symbols spend their time in strtoull(). */
static inline uint64_t op_take_hex(char **text)
{
	uint64_t value = 0;
	char *at = *text;
	for (; isxdigit((unsigned char)*at); at++)
		value = value << 4 | ((*at & 15) + 9 * (*at >> 6));
	*text = at;
	return value;
}

OP_DEFINE_VECTOR(op_string_vector, char *)

/** A list that owns its strings. A zeroed one is empty. */
struct op_strings {
	struct op_string_vector list;
};

void op_strings_release(struct op_strings *strings);
OP_MUST_CHECK bool op_strings_add(struct op_strings *strings, const char *text);
OP_MUST_CHECK bool op_strings_printf(struct op_strings *strings, const char *format, ...)
	OP_PRINTF(2, 3);
/** Add a copy of `text`, and give it. It lasts as long as the list. NULL when out of memory. */
const char *op_strings_keep(struct op_strings *strings, const char *text);
bool op_strings_has(const struct op_strings *strings, const char *text);
void op_strings_sort(struct op_strings *strings);
/** Add the trimmed, non-empty items of a comma list, in which "\," is a comma. */
OP_MUST_CHECK bool op_strings_split(struct op_strings *strings, const char *list);
/** A new string: `text` as an item of such a list. NULL when out of memory. */
char *op_escape_commas(const char *text);
/** A new string, or NULL when out of memory. */
char *op_strings_join(const struct op_strings *strings, const char *separator);
