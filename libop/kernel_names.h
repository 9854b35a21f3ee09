// The kernel's habits in naming modules and symbols.
#pragma once

#include "libutil/text.h"

/** Whether `word` is the module's name or its file's, which may have dashes for underscores. */
static inline bool op_names_module(const char *word, const char *module)
{
	for (; *module; word++, module++)
		if (*word != *module && !(*word == '-' && *module == '_'))
			return false;
	// As in .ko.xz and .ko.debug.
	return !*word || strcmp(word, ".ko") == 0 || op_starts_with(word, ".ko.");
}

/** False for padding before functions, and for the marks of linkers and assemblers. */
static inline bool op_names_function(const char *symbol)
{
	return symbol[0] && symbol[0] != '$' && !op_starts_with(symbol, ".L") &&
	       !op_starts_with(symbol, "__pfx_") && !op_ends_with(symbol, "_text_start") &&
	       !op_ends_with(symbol, "_text_end");
}
