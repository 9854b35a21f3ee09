// What the image store may still take, and who may delete from it. Any thread may use a budget,
// and a copy that hangs may hold one after its session directory is closed.
#pragma once

#include <pthread.h>

#include "libutil/error.h"

/** In bytes. Within --keep, copies give way to names, which nothing can replace. */
struct op_image_room {
	uint64_t for_copies, for_names, on_disk;
};

enum op_addition {
	OP_ADD_COPY,
	OP_ADD_JIT_NAMES,
	OP_ADD_KERNEL_NAMES, // No user decides their size, so they need no share of the disk.
};

struct op_image_budget;

/** With no limit. NULL when out of memory. */
struct op_image_budget *op_image_budget_new(void);
struct op_image_budget *op_image_budget_ref(struct op_image_budget *budget);
void op_image_budget_unref(struct op_image_budget *budget); // Accepts NULL.

/** The store is about to be measured. What is written from now on may be missed by that. */
void op_image_budget_begin_survey(struct op_image_budget *budget);
/** Set the room that the survey found. */
void op_image_budget_set(struct op_image_budget *budget, struct op_image_room room);

/** Take room for an addition. On success, settle it once the writing has ended. */
struct op_error *op_image_budget_take(struct op_image_budget *budget, enum op_addition kind,
				      uint64_t size);
void op_image_budget_settle(struct op_image_budget *budget, uint64_t size);

/**
 * Held to reuse or to delete a kept file. A lock on the directory would not do, as any reader of
 * the sessions could hold that for ever.
 */
pthread_mutex_t *op_image_budget_files_lock(struct op_image_budget *budget);
