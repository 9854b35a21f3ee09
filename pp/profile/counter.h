// Counts by key, in the columns of a profile: what every table of a report is made from.
#pragma once

#include "pp/profile/report.h"

/**
 * The length of a row of counts. It has the samples of each column; then, if the profile has
 * estimates, those of each column; and then those again, for each batch.
 */
static inline size_t op_row_width(const struct op_profile *profile)
{
	return profile->columns.count * (1 + profile->query.estimates + profile->batches);
}

static inline uint64_t op_estimate_in(const struct op_profile *profile, const uint64_t *row,
				      size_t column)
{
	return row[profile->columns.count + column];
}

static inline size_t op_batch_index(const struct op_profile *profile, size_t batch, size_t column)
{
	return (2 + batch) * profile->columns.count + column;
}

static inline void op_add_group(const struct op_profile *profile, uint64_t *row,
				const struct op_group *group)
{
	row[group->column] += group->amount.count;
	if (profile->query.estimates)
		row[profile->columns.count + group->column] += group->estimate;
	if (profile->batches)
		row[op_batch_index(profile, group->batch, group->column)] += group->estimate;
}

/** One column of a row, as a share of `totals`. */
struct op_share op_share_in(const struct op_profile *profile, const uint64_t *row,
			    const struct op_u64s *totals, size_t column);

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
/** As op_counter_add(), for a counter whose rows are as wide as the profile's. */
OP_MUST_CHECK bool op_counter_add_group(struct op_counter *counter, uint64_t key,
					const struct op_profile *profile,
					const struct op_group *group, uint32_t *ret);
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
