// Finds the gaps and the steps of the clock in a history, and their causes.
#pragma once

#include "pp/profile/history.h"

/** Those between segments, and at the ends of the range. */
struct op_error *op_find_breaks(struct op_history *history, const struct op_sessions *sessions);
/** Those within a segment that has been read. */
struct op_error *op_find_damage(struct op_history *history,
				const struct op_indexed_segment *indexed,
				const struct op_segment *segment);
