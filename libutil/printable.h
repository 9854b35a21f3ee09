// Keeps names from other programs from breaking a line or driving a terminal.
#pragma once

#include <stdio.h>

enum op_unprintable {
	OP_ESCAPE_AS_HEX,     // Each byte of a control or invalid character becomes \xNN.
	OP_REPLACE_IN_FOLDED, // Such a character, or a semicolon, becomes an underscore.
	OP_ESCAPE_FOR_XML,    // As the first, and markup becomes entities.
};

/** Write `text`, read by LC_CTYPE, and give the number of bytes written. */
size_t op_print_text(FILE *out, const char *text, enum op_unprintable rule);
