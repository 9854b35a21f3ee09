// Merges segments into one with coarser times. The new one appears whole or not at all, and names
// those that it replaces, so at every moment a reader counts each sample once.
#pragma once

#include <stdatomic.h>

#include "libdb/segment_index.h"
#include "libdb/session_dir.h"

OP_DEFINE_VECTOR(op_segment_list, const struct op_indexed_segment *)

struct op_roll_up {
	const struct op_session_dir *dir;
	int session; // The directory, to which the sources' paths are relative.
	struct op_segment_list
		sources; // Oldest first: of one recording and one clock, and with no gap.
	uint64_t grain;
	const atomic_bool *is_cancelled;
};

/**
 * Replace as many of the first sources as fit in one segment. *taken is 0 if the very first has to
 * stay as it is: it is damaged, or holds what this release cannot carry over.
 */
struct op_error *op_roll_up(const struct op_roll_up *job, size_t *taken);
