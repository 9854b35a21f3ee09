// The original's names and numbers for kinds of CPU.
#pragma once

#include "libutil/nearest.h"

struct op_cpu_type {
	const char *name; // As "i386/core_2".
	int number, old_number;
	const char *display_name;
};

/** Which of libpfm4's tables has a type's events. */
struct op_cpu_type_table {
	const char *type, *table, *default_event;
};

/** By its number in OProfile 1.x, or in 0.9.x. NULL if there is none. */
const struct op_cpu_type *op_cpu_type_numbered(uint32_t number, bool is_old);
/** In any letter case. NULL if there is none. */
const struct op_cpu_type *op_cpu_type_named(const char *name);
void op_cpu_types_offer(struct op_nearest *nearest);

/** The entry for a type's name, or the first for a table's. NULL if there is none. */
const struct op_cpu_type_table *op_cpu_type_table_of(const char *type_or_table);
