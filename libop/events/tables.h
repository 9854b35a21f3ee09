// The CPUs' own events and unit masks, from libpfm4. All strings here are static.
#pragma once

#include "libop/events/encoding.h"
#include "libutil/vector.h"

/** The events of one model of core. */
struct op_table {
	const char *name, *description;
	int first_event;
	unsigned int counters;
};
OP_DEFINE_VECTOR(op_tables, struct op_table)

struct op_table_event {
	const struct op_table *table;
	int index;
	const char *name, *description;
	uint64_t code;
	int attribute_count;
};

struct op_table_mask {
	const char *name, *description;
	uint64_t value;
	uint64_t extra; // Other bits of the config that it sets.
	bool is_plain;	// Its value says it all.
};
OP_DEFINE_VECTOR(op_table_masks, struct op_table_mask)

/** An event with a mask. */
struct op_table_choice {
	uint32_t type;
	uint64_t config, config1;
	struct op_table_mask mask; // The name and description are NULL unless it is one mask.
};

/**
 * Add the tables of this machine's cores, or the one that has this name, if libpfm4 has it. Only
 * those of a process's first call can encode, as libpfm4 is set up once.
 */
struct op_error *op_tables_load(struct op_tables *tables, const char *name);
/** Add the tables of all CPUs, after op_tables_load(). */
struct op_error *op_tables_load_all(struct op_tables *tables);

/** Step to the table's next event, or from a zeroed one to its first. False after the last. */
bool op_table_next(const struct op_table *table, struct op_table_event *event);
bool op_table_find(const struct op_table *table, const char *name, struct op_table_event *ret);
struct op_error *op_table_masks_of(const struct op_table_event *event, struct op_table_masks *ret);
/** `mask` is a decimal number, names joined by "+", or "" or "0" for the default. */
struct op_error *op_table_choose(const struct op_table_event *event, const char *mask,
				 struct op_table_choice *ret);
