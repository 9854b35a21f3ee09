// The binaries and regions that samples fall in, as the recorder holds them. All are counted
// references, and belong to the recorder's thread.
#pragma once

#include "daemon/source/record.h"
#include "daemon/unwind/tables.h"

struct op_image {
	unsigned int references;
	uint64_t serial; // Never reused, and changed whenever `info` changes.
	struct op_image_info info;
	struct op_unwind_tables *tables; // NULL if there are none, or they were not asked for.
	bool is_loading;
	bool lost_tables;   // It is compiled code, and there was no memory for its rules.
	bool hides_offsets; // They would be addresses, and could name nothing.
	uint64_t last_used;
	struct op_strings strings;
};

/** Copies `info`. NULL when out of memory. */
struct op_image *op_image_new(uint64_t serial, const struct op_image_info *info);
struct op_image *op_image_ref(struct op_image *image);
void op_image_unref(struct op_image *image); // Accepts NULL.

/**
 * Ties a mapping to its image. That waits for the first sample in it: most mappings never get one,
 * and a file held open would keep its filesystem from being unmounted.
 */
struct op_binding {
	unsigned int references;
	struct op_mapping mapping;
	struct op_image *image; // While it is being opened: NULL, or a stand-in.
	bool is_opening;
	uint64_t turned_away_at; // When there was first no room to open it, or 0.
	struct op_strings strings;
};

static inline bool op_binding_is_ready(const struct op_binding *binding)
{
	return binding->image && !binding->is_opening && !binding->image->is_loading;
}

/** Copies `mapping`. NULL when out of memory. */
struct op_binding *op_binding_new(const struct op_mapping *mapping);
struct op_binding *op_binding_ref(struct op_binding *binding); // Accepts NULL.
void op_binding_unref(struct op_binding *binding);	       // Accepts NULL.

/** Copy a mapping, with its strings into `strings`. */
OP_MUST_CHECK bool op_mapping_copy(struct op_mapping *to, const struct op_mapping *from,
				   struct op_strings *strings);
