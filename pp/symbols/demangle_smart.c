#include "pp/symbols/demangle_smart.h"

#include "libutil/text.h"
#include "pp/symbols/std_types.h"

// Each level of templates reads its arguments again, so this bounds the time for each byte.
#define DEEPEST 128
#define NO_NAME SIZE_MAX

struct bracket {
	char closer;
	size_t at;   // In the marked text, as is the next.
	size_t name; // Of the template that it belongs to, if that may be the library's.
};

struct marker {
	const char *start, *next;
	struct op_buffer text;
	struct bracket open[DEEPEST];
	size_t depth;
};

static size_t word_length(const char *text)
{
	size_t length = 0;
	for (unsigned char c; (c = text[length]); length++)
		if (!(c >= 0x80 || c == '_' || c == '$' || (c >= '0' && c <= '9') ||
		      (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')))
			break;
	return length;
}

static size_t length_of_any(const char *text, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (op_starts_with(text, prefixes[i]))
			return strlen(prefixes[i]);
	return 0;
}

static size_t inline_namespace_length(const char *text)
{
	static const char *const names[] = {
		"__cxx11::", "_V2::", "__8::",	  "__n4861::",		 // libstdc++
		"__1::",     "__2::", "__ndk1::", "__Cr::",    "__fs::", // libc++
	};
	return *text == '_' ? length_of_any(text, names, OP_COUNT(names)) : 0;
}

// Of the sign that follows the word "operator".
static size_t operator_length(const char *text)
{
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "<< ", "< ", "<<", ">>",
					     "<=",  ">=",  "->",  "()",	 "[]",	"<",  ">" };
	size_t length = length_of_any(text, signs, OP_COUNT(signs));
	return length ? length : strspn(text, "+-*/%^&|~!=");
}

static void copy(struct marker *marker, size_t length)
{
	op_buffer_add(&marker->text, marker->next, length);
	marker->next += length;
}

static void mark(struct marker *marker, char sign, size_t length)
{
	op_buffer_add(&marker->text, &sign, 1);
	marker->next += length;
}

static void open_bracket(struct marker *marker, char sign, char closer, size_t name)
{
	marker->open[marker->depth++] = (struct bracket){ closer, marker->text.size, name };
	mark(marker, sign, 1);
}

static void read_name(struct marker *marker)
{
	bool is_member = marker->next > marker->start && marker->next[-1] == ':';
	bool is_std = !is_member && op_starts_with(marker->next, "std::");
	size_t name = is_member ? NO_NAME : marker->text.size;
	if (is_std)
		mark(marker, OP_MARK_STD, strlen("std::"));
	for (;;) {
		size_t hidden = is_std ? inline_namespace_length(marker->next) : 0;
		size_t length = word_length(marker->next);
		if (hidden) {
			marker->next += hidden;
		} else if (op_starts_with(marker->next + length, "::")) {
			copy(marker, length + 2);
		} else {
			if (length == strlen("operator") &&
			    op_starts_with(marker->next, "operator"))
				length += operator_length(marker->next + length);
			copy(marker, length);
			break;
		}
	}
	// Elsewhere it is an operator in an expression.
	if (marker->next[0] == '<' && marker->next[1] != '<' && marker->next[1] != '=')
		open_bracket(marker, OP_MARK_OPEN, '>', name);
}

// A constructor or destructor follows its class to the new name.
static void rename_constructor(struct marker *marker, struct op_renaming renaming)
{
	if (!renaming.old_name || !op_starts_with(marker->next, "::"))
		return;
	size_t lead = 2 + (marker->next[2] == '~');
	size_t length = word_length(marker->next + lead);
	if (length != strlen(renaming.old_name) ||
	    !op_starts_with(marker->next + lead, renaming.old_name))
		return;
	copy(marker, lead);
	op_buffer_printf(&marker->text, "%s%s", renaming.prefix, renaming.new_name);
	marker->next += length;
	if (*marker->next == '<')
		open_bracket(marker, OP_MARK_OPEN, '>', NO_NAME);
}

static bool is_in_template(const struct marker *marker)
{
	return marker->depth && marker->open[marker->depth - 1].closer == '>';
}

static void close_template(struct marker *marker)
{
	size_t name = marker->open[--marker->depth].name;
	mark(marker, OP_MARK_CLOSE, 1);
	if (name != NO_NAME && !marker->text.failed)
		rename_constructor(marker, op_restore_std_type(&marker->text, name));
	// Both "> >" and, after an empty pack, ">>" occur.
	if (op_starts_with(marker->next, " >"))
		marker->next++;
}

static void close_bracket(struct marker *marker)
{
	// A "<" that is still open was a comparison.
	while (is_in_template(marker))
		marker->text.data[marker->open[--marker->depth].at] = '<';
	if (marker->depth && marker->open[marker->depth - 1].closer == *marker->next)
		marker->depth--;
	copy(marker, 1);
}

static void read_token(struct marker *marker)
{
	char c = *marker->next;
	if (word_length(marker->next))
		read_name(marker);
	else if (op_starts_with(marker->next, "->") || op_starts_with(marker->next, ">="))
		copy(marker, 2);
	else if (c == '>' && is_in_template(marker))
		close_template(marker);
	else if (c == '(' || c == '{')
		open_bracket(marker, c, c == '(' ? ')' : '}', NO_NAME);
	else if (c == ')' || c == '}')
		close_bracket(marker);
	else
		copy(marker, 1);
}

static void add_unmarked(const char *text, bool keeps_std, struct op_buffer *out)
{
	while (*text) {
		size_t length = strcspn(text, OP_MARKS);
		op_buffer_add(out, text, length);
		text += length;
		if (*text == OP_MARK_OPEN || *text == OP_MARK_CLOSE)
			op_buffer_add(out, *text == OP_MARK_OPEN ? "<" : ">", 1);
		else if (*text && keeps_std)
			op_buffer_printf(out, "std::");
		text += !!*text;
	}
}

// False if the name cannot be marked.
static bool add_restored(const char *name, bool keeps_std, struct op_buffer *out)
{
	if (strpbrk(name, OP_MARKS))
		return false;
	struct marker marker = { .start = name, .next = name };
	while (*marker.next && marker.depth < DEEPEST && !marker.text.failed)
		read_token(&marker);
	if (!*marker.next)
		add_unmarked(op_buffer_text(&marker.text), keeps_std, out);
	out->failed |= marker.text.failed;
	op_buffer_release(&marker.text);
	return !*marker.next;
}

static void add_untagged(const char *name, struct op_buffer *out)
{
	for (const char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));) {
		op_buffer_add(out, name, tag - name);
		name = end + 1;
		// The tag was all that kept an operator< apart from its template arguments.
		if (*name == '<' && out->size && out->data[out->size - 1] == '<')
			op_buffer_add(out, " ", 1);
	}
	op_buffer_add(out, name, strlen(name));
}

void op_shorten_cxx_name(const char *name, enum op_shortening level, struct op_buffer *out)
{
	OP_SCOPED(op_buffer) untagged = { 0 };
	if (level >= OP_SHORTEN_TAGS) {
		add_untagged(name, &untagged);
		name = op_buffer_text(&untagged);
		out->failed |= untagged.failed;
	}
	if (level < OP_SHORTEN_TYPES || !add_restored(name, level < OP_SHORTEN_ALL, out))
		op_buffer_add(out, name, strlen(name));
}
