#include "pp/symbols/std_types.h"

#include "libutil/text.h"

// In the patterns below, $ is "std::". %0 and %1 each match an argument, less whatever follows them
// in the pattern, and the same text wherever they recur. %_ matches any argument.
#define VARIABLES 2

struct span {
	const char *text;
	size_t length;
};

// Where the arguments match, the last is the default. A template's rows go from right to left.
static const struct {
	const char *templates, *arguments;
} defaults[] = {
	{ "vector deque list forward_list _Vector_base _Deque_base _List_base __list_imp",
	  "<%0, $allocator<%0>>" },
	{ "set multiset basic_string basic_stringbuf basic_stringstream basic_istringstream "
	  "basic_ostringstream",
	  "<%0, %_, $allocator<%0>>" },
	{ "set multiset", "<%0, $less<%0>>" },
	{ "map multimap", "<%0, %1, %_, $allocator<$pair<%0 const, %1>>>" },
	{ "map multimap priority_queue", "<%0, %_, $less<%0>>" },
	{ "unordered_set unordered_multiset", "<%0, %_, %_, $allocator<%0>>" },
	{ "unordered_set unordered_multiset", "<%0, %_, $equal_to<%0>>" },
	{ "unordered_set unordered_multiset", "<%0, $hash<%0>>" },
	{ "unordered_map unordered_multimap", "<%0, %1, %_, %_, $allocator<$pair<%0 const, %1>>>" },
	{ "unordered_map unordered_multimap", "<%0, %_, %_, $equal_to<%0>>" },
	{ "unordered_map unordered_multimap", "<%0, %_, $hash<%0>>" },
	{ "stack queue", "<%0, $deque<%0>>" },
	{ "priority_queue", "<%0, $vector<%0>>" },
	{ "unique_ptr __uniq_ptr_impl", "<%0, $default_delete<%0>>" },
	{ "basic_string basic_string_view basic_ios basic_streambuf basic_istream basic_ostream "
	  "basic_iostream basic_stringbuf basic_stringstream basic_istringstream "
	  "basic_ostringstream basic_filebuf basic_fstream basic_ifstream basic_ofstream "
	  "istreambuf_iterator ostreambuf_iterator",
	  "<%0, $char_traits<%0>>" },
	{ "istream_iterator", "<%_, %_, %_, long>" },
	{ "istream_iterator ostream_iterator", "<%_, %0, $char_traits<%0>>" },
	{ "istream_iterator ostream_iterator", "<%_, char>" },
	{ "num_get money_get time_get", "<%0, $istreambuf_iterator<%0>>" },
	{ "num_put money_put time_put", "<%0, $ostreambuf_iterator<%0>>" },
	{ "basic_regex", "<%0, $regex_traits<%0>>" },
	{ "match_results", "<%0, $allocator<$sub_match<%0>>>" },
	{ "span", "<%_, 18446744073709551615ul>" },
	{ "ratio", "<%_, 1l>" },
	{ "chrono::duration", "<%_, $ratio<1l>>" },
	{ "__shared_ptr __weak_ptr", "<%_, (__gnu_cxx::_Lock_policy)2>" },
};

// Each has a name without "basic_" for char, and with a prefix for other characters.
static const char *const character_templates[] = {
	"basic_string",	      "basic_string_view",   "basic_ios",	    "basic_streambuf",
	"basic_istream",      "basic_ostream",	     "basic_iostream",	    "basic_stringbuf",
	"basic_stringstream", "basic_istringstream", "basic_ostringstream", "basic_filebuf",
	"basic_fstream",      "basic_ifstream",	     "basic_ofstream",	    "basic_regex",
};
#define STRING_TEMPLATES 2 // The first ones, which alone have names for Unicode's characters.

static const struct {
	const char *arguments, *prefix;
	bool is_unicode;
} characters[] = {
	{ "<char>", "", false },       { "<wchar_t>", "w", false },   { "<char8_t>", "u8", true },
	{ "<char16_t>", "u16", true }, { "<char32_t>", "u32", true },
};

// The first row that matches counts. One with no container says that it cannot be told.
static const struct iterator {
	const char *scope, *name, *arguments, *container, *member;
} iterators[] = {
	// libstdc++
	{ "__gnu_cxx::", "__normal_iterator", "<%_, $span<%0>>", "$span<%0>", "iterator" },
	{ "__gnu_cxx::", "__normal_iterator", "<%_ const*, %0>", "%0", "const_iterator" },
	{ "__gnu_cxx::", "__normal_iterator", "<%_*, %0>", "%0", "iterator" },
	{ "$", "_List_iterator", "<%0>", "$list<%0>", "iterator" },
	{ "$", "_List_const_iterator", "<%0>", "$list<%0>", "const_iterator" },
	{ "$", "_Fwd_list_iterator", "<%0>", "$forward_list<%0>", "iterator" },
	{ "$", "_Fwd_list_const_iterator", "<%0>", "$forward_list<%0>", "const_iterator" },
	{ "$", "_Deque_iterator", "<%0, %0&, %0*>", "$deque<%0>", "iterator" },
	{ "$", "_Deque_iterator", "<%0, %0 const&, %0 const*>", "$deque<%0>", "const_iterator" },
	{ "$", "_Rb_tree_iterator", "<$pair<%0 const, %1>>", "$map<%0, %1>", "iterator" },
	{ "$", "_Rb_tree_const_iterator", "<$pair<%0 const, %1>>", "$map<%0, %1>",
	  "const_iterator" },
	{ "$", "_Rb_tree_const_iterator", "<%0>", "$set<%0>", "iterator" },
	{ "$__detail::", "_Node_iterator", "<$pair<%0 const, %1>, false, %_>",
	  "$unordered_map<%0, %1>", "iterator" },
	{ "$__detail::", "_Node_const_iterator", "<$pair<%0 const, %1>, false, %_>",
	  "$unordered_map<%0, %1>", "const_iterator" },
	{ "$__detail::", "_Node_iterator", "<%0, true, %_>", "$unordered_set<%0>", "iterator" },
	{ "$__detail::", "_Node_const_iterator", "<%0, true, %_>", "$unordered_set<%0>",
	  "const_iterator" },

	// libc++, where a string and a vector of characters have the same iterator
	{ "$", "__wrap_iter", "<char*>", NULL, NULL },
	{ "$", "__wrap_iter", "<char const*>", NULL, NULL },
	{ "$", "__wrap_iter", "<wchar_t*>", NULL, NULL },
	{ "$", "__wrap_iter", "<wchar_t const*>", NULL, NULL },
	{ "$", "__wrap_iter", "<char8_t*>", NULL, NULL },
	{ "$", "__wrap_iter", "<char8_t const*>", NULL, NULL },
	{ "$", "__wrap_iter", "<char16_t*>", NULL, NULL },
	{ "$", "__wrap_iter", "<char16_t const*>", NULL, NULL },
	{ "$", "__wrap_iter", "<char32_t*>", NULL, NULL },
	{ "$", "__wrap_iter", "<char32_t const*>", NULL, NULL },
	{ "$", "__wrap_iter", "<%0 const*>", "$vector<%0>", "const_iterator" },
	{ "$", "__wrap_iter", "<%0*>", "$vector<%0>", "iterator" },
	{ "$", "__list_iterator", "<%0, void*>", "$list<%0>", "iterator" },
	{ "$", "__list_const_iterator", "<%0, void*>", "$list<%0>", "const_iterator" },
	{ "$", "__forward_list_iterator", "<$__forward_list_node<%0, void*>*>", "$forward_list<%0>",
	  "iterator" },
	{ "$", "__forward_list_const_iterator", "<$__forward_list_node<%0, void*>*>",
	  "$forward_list<%0>", "const_iterator" },
	{ "$", "__deque_iterator", "<%0, %0*, %_, %_, %_, %_>", "$deque<%0>", "iterator" },
	{ "$", "__deque_iterator", "<%0, %0 const*, %_, %_, %_, %_>", "$deque<%0>",
	  "const_iterator" },
	{ "$", "__map_iterator", "<$__tree_iterator<$__value_type<%0, %1>, %_, %_>>",
	  "$map<%0, %1>", "iterator" },
	{ "$", "__map_const_iterator", "<$__tree_const_iterator<$__value_type<%0, %1>, %_, %_>>",
	  "$map<%0, %1>", "const_iterator" },
	{ "$", "__tree_const_iterator", "<$__value_type<%_, %_>, %_, %_>", NULL, NULL },
	{ "$", "__tree_const_iterator", "<%0, %_, %_>", "$set<%0>", "iterator" },
	{ "$", "__hash_map_iterator",
	  "<$__hash_iterator<$__hash_node<$__hash_value_type<%0, %1>, void*>*>>",
	  "$unordered_map<%0, %1>", "iterator" },
	{ "$", "__hash_map_const_iterator",
	  "<$__hash_const_iterator<$__hash_node<$__hash_value_type<%0, %1>, void*>*>>",
	  "$unordered_map<%0, %1>", "const_iterator" },
	{ "$", "__hash_const_iterator", "<$__hash_node<$__hash_value_type<%_, %_>, void*>*>", NULL,
	  NULL },
	{ "$", "__hash_const_iterator", "<$__hash_node<%0, void*>*>", "$unordered_set<%0>",
	  "iterator" },
};

static char marked_as(char c)
{
	return (char)(c == '$' ? OP_MARK_STD :
		      c == '<' ? OP_MARK_OPEN :
		      c == '>' ? OP_MARK_CLOSE :
				 c);
}

static size_t argument_length(const char *text)
{
	size_t length = 0;
	for (size_t depth = 0; text[length]; length++) {
		char c = text[length];
		bool closes = c == OP_MARK_CLOSE || c == ')' || c == '}';
		if (!depth && (closes || c == ','))
			break;
		depth += (c == OP_MARK_OPEN || c == '(' || c == '{') - closes;
	}
	return length;
}

static bool bind_variable(struct span *variable, struct span value)
{
	if (!variable->text)
		*variable = value;
	return variable->length == value.length &&
	       memcmp(variable->text, value.text, value.length) == 0;
}

// What follows the match at the start of `text`, or NULL.
static const char *match(const char *pattern, const char *text, struct span variables[VARIABLES])
{
	memset(variables, 0, VARIABLES * sizeof(*variables));
	for (; *pattern; pattern++) {
		if (*pattern != '%') {
			if (*text++ != marked_as(*pattern))
				return NULL;
			continue;
		}
		char name = *++pattern;
		size_t length = argument_length(text), rest = strcspn(pattern + 1, ",>");
		if (length <= rest)
			return NULL;
		struct span value = { text, length - rest };
		if (name != '_' && !bind_variable(&variables[name - '0'], value))
			return NULL;
		text += value.length;
	}
	return text;
}

static void expand(const char *pattern, const struct span variables[VARIABLES],
		   struct op_buffer *out)
{
	for (; *pattern; pattern++) {
		char c = marked_as(*pattern);
		struct span piece = c == '%' ? variables[*++pattern - '0'] : (struct span){ &c, 1 };
		op_buffer_add(out, piece.text, piece.length);
	}
}

static bool is_word(struct span span, const char *word)
{
	return strncmp(word, span.text, span.length) == 0 && !word[span.length];
}

static bool is_listed(struct span span, const char *words)
{
	while (*words) {
		size_t length = strcspn(words, " ");
		if (length == span.length && memcmp(words, span.text, length) == 0)
			return true;
		words += length + !!words[length];
	}
	return false;
}

static void drop_last_argument(struct op_buffer *marked, const char *arguments)
{
	const char *comma = arguments + 1 + argument_length(arguments + 1);
	for (const char *next; *(next = comma + 1 + argument_length(comma + 1)) == ',';)
		comma = next;
	marked->size = comma - op_buffer_text(marked);
	marked->data[marked->size++] = OP_MARK_CLOSE;
	marked->data[marked->size] = '\0';
}

static void drop_defaults(struct op_buffer *marked, struct span name)
{
	struct span variables[VARIABLES];
	const char *arguments = name.text + name.length;
	for (size_t i = 0; i < OP_COUNT(defaults); i++)
		if (is_listed(name, defaults[i].templates) &&
		    match(defaults[i].arguments, arguments, variables))
			drop_last_argument(marked, arguments);
}

static struct op_renaming restore_typedef(struct op_buffer *marked, struct span name)
{
	struct span variables[VARIABLES];
	for (size_t i = 0; i < OP_COUNT(character_templates); i++) {
		const char *old_name = character_templates[i];
		for (size_t j = 0; j < OP_COUNT(characters) && is_word(name, old_name); j++) {
			if ((characters[j].is_unicode && i >= STRING_TEMPLATES) ||
			    !match(characters[j].arguments, name.text + name.length, variables))
				continue;
			struct op_renaming renaming = { old_name, characters[j].prefix,
							old_name + strlen("basic_") };
			marked->size = name.text - op_buffer_text(marked);
			op_buffer_printf(marked, "%s%s", renaming.prefix, renaming.new_name);
			return renaming;
		}
	}
	return (struct op_renaming){ 0 };
}

static const struct iterator *find_iterator(const char *text, struct span variables[VARIABLES])
{
	for (const struct iterator *row = iterators; row < iterators + OP_COUNT(iterators); row++) {
		const char *name = match(row->scope, text, variables);
		if (name && op_starts_with(name, row->name) &&
		    match(row->arguments, name + strlen(row->name), variables))
			return row->container ? row : NULL;
	}
	return NULL;
}

struct op_renaming op_restore_std_type(struct op_buffer *marked, size_t start)
{
	const char *text = op_buffer_text(marked) + start;
	struct span variables[VARIABLES];
	const struct iterator *iterator = find_iterator(text, variables);
	if (iterator) {
		OP_SCOPED(op_buffer) container = { 0 };
		expand(iterator->container, variables, &container);
		marked->size = start;
		op_buffer_printf(marked, "%s::%s", op_buffer_text(&container), iterator->member);
		marked->failed |= container.failed;
		return (struct op_renaming){ iterator->name, "", iterator->member };
	}
	if (*text != OP_MARK_STD)
		return (struct op_renaming){ 0 };
	struct span name = { text + 1, strcspn(text + 1, OP_MARKS) };
	drop_defaults(marked, name);
	return restore_typedef(marked, name);
}
