// The original's names and numbers for kinds of CPU.
#pragma once

#include "libutil/compiler.h"

struct op_cpu_type {
	const char *name; // As "i386/core_2".
	int number, old_number;
	const char *display_name;
};

/** By its number in OProfile 1.x, or in 0.9.x. NULL if there is none. */
const struct op_cpu_type *op_cpu_type_numbered(uint32_t number, bool is_old);
