// What the templates of libstdc++ and libc++ are called in a program's source.
#pragma once

#include "libutil/buffer.h"

// In marked text these stand for a true "std::", and for the brackets of template arguments, so
// that neither a user's own names nor operators can be taken for them.
#define OP_MARK_STD '\1'
#define OP_MARK_OPEN '\2'
#define OP_MARK_CLOSE '\3'
#define OP_MARKS "\1\2\3"

/** How the last word of a class's name changed. The strings are static, or NULL if it did not. */
struct op_renaming {
	const char *old_name, *prefix, *new_name;
};

/** Rewrite the template that runs from `start` to the end of `marked`. Its arguments are done. */
struct op_renaming op_restore_std_type(struct op_buffer *marked, size_t start);
