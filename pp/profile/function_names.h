// The ways in which a user may spell a function.
#pragma once

#include "pp/symbols/resolver.h"

/** Add them all: as printed, mangled, in each style of demangling, and without parameters. */
OP_MUST_CHECK bool op_spell_function(const struct op_function *function,
				     struct op_strings *spellings);
/** Equal but for white space, which demanglers and people put in different places. */
bool op_same_spelling(const char *a, const char *b);
/** Append the resolved functions whose names are most like `typed`, as "a, b or c". */
struct op_error *op_list_nearest_functions(const struct op_resolver *resolver, const char *typed,
					   struct op_buffer *out);
