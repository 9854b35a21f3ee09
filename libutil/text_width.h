// How many columns text takes, in a terminal or a fixed-width font.
#pragma once

#include "libutil/printable.h"

/** A new string: `text` as op_print_text() writes it with OP_ESCAPE_AS_HEX. NULL on failure. */
char *op_printable(const char *text);

// These take only what op_printable() gives.
size_t op_text_width(const char *text);
/** The length in bytes of the longest start of `text` that fits in `columns`. */
size_t op_text_fit(const char *text, size_t columns);
/** The longest end of `text` that fits. */
const char *op_text_tail(const char *text, size_t columns);
