// In a stripped file, unnamed functions follow a symbol that has no size, and must not get its
// name.
#pragma once

#include "pp/symbols/binary.h"

/** End each such symbol where its unwind rules do, or else where its code may first be left. */
struct op_error *op_bound_unsized_symbols(const struct op_binary *code, struct op_symbols *symbols);
