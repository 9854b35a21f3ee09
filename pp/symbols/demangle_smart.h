// Shortens a demangled C++ name, by the structure of its brackets and qualified names.
#pragma once

#include "libutil/buffer.h"

// Each does all that those before it do.
enum op_shortening {
	OP_SHORTEN_NOTHING,
	OP_SHORTEN_TAGS,  // No ABI tags.
	OP_SHORTEN_TYPES, // The library's types as they are written, and ">>" for "> >".
	OP_SHORTEN_ALL,	  // No "std::".
};

void op_shorten_cxx_name(const char *name, enum op_shortening level, struct op_buffer *out);
