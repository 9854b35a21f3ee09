// The tables that Go's runtime keeps for its own tracebacks, and that no stripping removes.
#pragma once

#include "libop/elf_file.h"
#include "libutil/cursor.h"

/** The bytes last as long as the file. */
struct op_go_module {
	bool has_start_lines; // From Go 1.20 on.
	uint8_t quantum;      // Of the size of instructions.
	uint64_t text, function_count;
	struct op_cursor names, units, files, runs, functions;
	uint64_t data_address;
	struct op_cursor data; // Large, and read only on request.
};

struct op_go_function {
	uint64_t entry, end;
	uint32_t name, unit, start_line;
	uint8_t flags;
	struct op_cursor frame_runs, file_runs, line_runs, inline_runs;
	uint32_t inline_tree; // From the module's data.
};

struct op_go_run {
	int32_t value;
	uint64_t end;
};

/** Leaves `function_count` 0 if it is no Go program. */
struct op_error *op_go_module_find(const struct op_elf *file, struct op_go_module *ret);
void op_go_module_read_data(struct op_go_module *module, const struct op_elf *file);
/** Both are false if there is none, or its record is damaged. */
bool op_go_function_at(const struct op_go_module *module, uint64_t index,
		       struct op_go_function *ret);
bool op_go_function_find(const struct op_go_module *module, uint64_t address,
			 struct op_go_function *ret);
/** The one that holds `offset` in a function. If none does, -1 and the end of the last. */
struct op_go_run op_go_run_at(const struct op_go_module *module, struct op_cursor runs,
			      uint64_t offset);

static inline uint32_t op_go_u32_at(struct op_cursor table, uint64_t index)
{
	table = op_cursor_from(table, 4 * index);
	return op_cursor_le32(&table);
}
