// The times of a boot's threads, drivers and functions, in each phase.
#pragma once

#include "pp/profile/views.h"

struct op_boot_line {
	enum op_boot_use use;
	bool is_owner;	// A thread's name, or a driver. Otherwise it is a function of one.
	uint32_t owner; // The index of that one's line.
	const char *name;
	uint64_t times[OP_BOOT_PHASES];
	uint64_t on_cpu[OP_BOOT_PHASES]; // Of an owner, by its switches.
};
OP_DEFINE_VECTOR(op_boot_lines, struct op_boot_line)

/** Their names are kept in `strings`. */
struct op_error *op_count_boot(const struct op_view_input *input, struct op_strings *strings,
			       struct op_boot_lines *ret);
