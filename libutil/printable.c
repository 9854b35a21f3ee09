#include "libutil/printable.h"

#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define LAST_CHARACTER 0x10ffff

static bool is_reserved(wchar_t character, enum op_unprintable rule)
{
	if (rule == OP_ESCAPE_FOR_XML)
		return character == L'<' || character == L'>' || character == L'&' ||
		       character == L'"' || character == 0xfffe || character == 0xffff;
	return rule == OP_REPLACE_IN_FOLDED && character == L';';
}

static size_t plain_prefix(const char *text, enum op_unprintable rule)
{
	size_t length = 0;
	while (text[length] >= ' ' && text[length] <= '~' && !is_reserved(text[length], rule))
		length++;
	return length;
}

static const char *entity_for(char markup)
{
	return markup == '<' ? "&lt;" : markup == '>' ? "&gt;" : markup == '&' ? "&amp;" : "&quot;";
}

size_t op_print_text(FILE *out, const char *text, enum op_unprintable rule)
{
	size_t written = 0;
	for (;;) {
		size_t plain = plain_prefix(text, rule);
		written += fwrite(text, 1, plain, out);
		text += plain;
		if (!*text)
			return written;

		wchar_t character;
		mbstate_t state = { 0 };
		size_t size = mbrtowc(&character, text, strnlen(text, 4), &state);
		bool valid = size <= 4 && character <= LAST_CHARACTER; // glibc reads on past it.
		size = valid ? size : 1;
		if (valid && !iswcntrl(character) && !is_reserved(character, rule))
			written += fwrite(text, 1, size, out);
		else if (rule == OP_REPLACE_IN_FOLDED)
			written += fwrite("_", 1, 1, out);
		else if (rule == OP_ESCAPE_FOR_XML && strchr("<>&\"", *text))
			written += fprintf(out, "%s", entity_for(*text));
		else
			for (size_t i = 0; i < size; i++)
				written += fprintf(out, "\\x%02x", (unsigned char)text[i]);
		text += size;
	}
}
