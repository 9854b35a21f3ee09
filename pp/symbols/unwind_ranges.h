// Where the functions of a stripped file begin and end: its unwind tables still tell.
#pragma once

#include "pp/symbols/binary.h"

/** Add a symbol with an empty name for each function, and finish the table. It may find none. */
struct op_error *op_read_unwind_ranges(const struct op_binary *binary, struct op_symbols *ranges);
