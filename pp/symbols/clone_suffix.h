// The suffixes that compilers give to the copies and pieces of a function.
#pragma once

#include <stddef.h>

/** How many of the first `length` bytes of `symbol` come before its chain of such suffixes. */
size_t op_length_without_clones(const char *symbol, size_t length);
