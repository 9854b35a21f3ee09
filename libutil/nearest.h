// Finds the names that a mistyped one may have meant.
#pragma once

#include "libutil/buffer.h"

#define OP_MOST_NEAREST 4

/** Zero it, and set `typed`. */
struct op_nearest {
	const char *typed;
	size_t count;
	struct {
		const char *name;
		size_t distance;
	} items[OP_MOST_NEAREST]; // The nearest first.
};

/** Consider `name`, which is borrowed, by how much `spelling` is like what was typed. */
void op_nearest_offer(struct op_nearest *nearest, const char *name, const char *spelling);
/** Keep only those that a slip of the hand can explain, and of them the nearest. */
void op_nearest_keep_slips(struct op_nearest *nearest);
/** Add the names to `out`, each after `prefix`, as "a, b or c". */
void op_nearest_list(const struct op_nearest *nearest, const char *prefix, struct op_buffer *out);
