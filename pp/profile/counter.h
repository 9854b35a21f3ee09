// Counts by key, in the columns of a profile: what every table of a report is made from.
#pragma once

#include "pp/profile/report.h"

/** Zero it, and set the columns. Keys are numbered in the order that they come. */
struct op_counter {
	size_t columns;
	struct op_id_map indexes;
	struct op_u64s keys, counts;
};

void op_counter_release(struct op_counter *counter);
/** Add `count`, which may be 0. `ret` may be NULL. */
OP_MUST_CHECK bool op_counter_add(struct op_counter *counter, uint64_t key, size_t column,
				  uint64_t count, uint32_t *ret);
/** As op_counter_add(), for all columns. */
OP_MUST_CHECK bool op_counter_add_all(struct op_counter *counter, uint64_t key,
				      const uint64_t *counts, uint32_t *ret);
/** NULL if the key never came. */
const uint64_t *op_counter_find(const struct op_counter *counter, uint64_t key);

static inline uint64_t *op_counter_row(const struct op_counter *counter, size_t index)
{
	return counter->counts.items + index * counter->columns;
}

/** Add one row of counts to `totals`, which gets its columns if it has none. */
OP_MUST_CHECK bool op_add_counts(struct op_u64s *totals, const uint64_t *counts, size_t columns);
OP_MUST_CHECK bool op_counter_totals(const struct op_counter *counter, struct op_u64s *totals);
/** Whether some column's share reaches `threshold` percent. */
bool op_reaches(const uint64_t *counts, const struct op_u64s *totals, double threshold);
/** Add `row`, with its counts as shares of `totals`. */
OP_MUST_CHECK bool op_report_add_row(struct op_report *report, struct op_row row,
				     const uint64_t *counts, const struct op_u64s *totals);
