// Finds the tables that Go's runtime keeps for its own tracebacks, and that no stripping removes.
#pragma once

#include "libutil/cursor.h"
#include "pp/symbols/binary.h"

/** The bytes last as long as the binary. */
struct op_go_module {
	bool has_start_lines; // From Go 1.20 on.
	uint8_t quantum;      // Of the size of instructions.
	uint64_t text, function_count;
	struct op_cursor names, units, files, runs, functions;
	struct op_cursor function_data;
};

/** Leaves `function_count` 0 if it is no Go program. */
struct op_error *op_go_module_find(const struct op_binary *binary, struct op_go_module *ret);
