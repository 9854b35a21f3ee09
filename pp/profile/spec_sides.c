// The braces of a differential spec.
#include "pp/profile/spec.h"

#define FORM "Write it as: { session:old } { session:new }, with spaces around the braces."

// The original's sample files have paths that start with a brace.
static bool is_brace_word(const char *word)
{
	return (*word == '{' && !strstr(word, "}/")) ||
	       (op_ends_with(word, "}") && !strchr(word + 1, '{')) || strcmp(word, "}{") == 0;
}

bool op_spec_is_differential(const struct op_strings *words)
{
	OP_VECTOR_FOR_EACH(word, &words->list)
		if (is_brace_word(*word))
			return true;
	return false;
}

struct op_error *op_spec_split(const struct op_strings *words, struct op_strings *first,
			       struct op_strings *second)
{
	size_t closed = 0, first_words = 0;
	bool is_open = false;
	OP_VECTOR_FOR_EACH(word, &words->list) {
		if (!is_brace_word(*word)) {
			first_words += is_open && !closed;
			OP_TRY_ALLOC((is_open && closed) || op_strings_add(first, *word));
			OP_TRY_ALLOC((is_open && !closed) || op_strings_add(second, *word));
		} else if (strcmp(*word, is_open ? "}" : "{}") == 0) {
			is_open = false;
			closed++;
		} else if (!is_open && strcmp(*word, "{") == 0) {
			is_open = true;
		} else {
			return op_error_advise(
				op_error_new(EINVAL, "%s is out of place in a differential spec",
					     *word),
				FORM);
		}
	}
	if (is_open || closed != 2)
		return op_error_advise(
			op_error_new(EINVAL, "a differential spec has two pairs of braces"),
			FORM " An empty second pair, { }, means the current session.");
	if (!first_words)
		return op_error_advise(op_error_new(EINVAL, "the first pair of braces is empty"),
				       FORM);
	return NULL;
}
