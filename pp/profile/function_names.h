// The ways in which a user may spell a function.
#pragma once

#include "pp/symbols/resolver.h"

/** As op_strings_split(), but a comma within brackets is part of a function's name. */
OP_MUST_CHECK bool op_split_function_names(struct op_strings *names, const char *list);
/** Add them all: as printed, mangled, in each style, and less parameters or template arguments. */
OP_MUST_CHECK bool op_spell_function(const struct op_function *function,
				     struct op_strings *spellings);
/** Equal but for white space, which demanglers and people put in different places. */
bool op_same_spelling(const char *a, const char *b);
/** Append a sentence that offers the resolved functions which `typed` may have meant. */
struct op_error *op_list_nearest_functions(const struct op_resolver *resolver, const char *typed,
					   struct op_buffer *out);
