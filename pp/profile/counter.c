#include "pp/profile/counter.h"

struct op_share op_share_in(const struct op_profile *profile, const uint64_t *row,
			    const struct op_u64s *totals, size_t column)
{
	struct op_share share = op_share_of(row[column], totals->items[column]);
	if (profile->query.estimates)
		share.estimate = op_estimate_of(op_column_event(profile, column), row[column],
						op_estimate_in(profile, row, column));
	return share;
}

void op_counter_release(struct op_counter *counter)
{
	op_id_map_release(&counter->indexes);
	op_u64s_release(&counter->keys);
	op_u64s_release(&counter->counts);
}

bool op_counter_add(struct op_counter *counter, uint64_t key, size_t column, uint64_t count,
		    uint32_t *ret)
{
	uint32_t *known = op_id_map_insert(&counter->indexes, key);
	if (!known)
		return false;
	if (!*known) {
		if (!op_u64s_push(&counter->keys, key) ||
		    !op_u64s_extend(&counter->counts, counter->keys.count * counter->columns))
			return false;
		*known = counter->keys.count;
	}
	op_counter_row(counter, *known - 1)[column] += count;
	if (ret)
		*ret = *known - 1;
	return true;
}

bool op_counter_add_group(struct op_counter *counter, uint64_t key,
			  const struct op_profile *profile, const struct op_group *group,
			  uint32_t *ret)
{
	uint32_t index;
	if (!op_counter_add(counter, key, 0, 0, &index))
		return false;
	op_add_group(profile, op_counter_row(counter, index), group);
	if (ret)
		*ret = index;
	return true;
}

bool op_counter_add_all(struct op_counter *counter, uint64_t key, const uint64_t *counts,
			uint32_t *ret)
{
	uint32_t index;
	if (!op_counter_add(counter, key, 0, 0, &index))
		return false;
	for (size_t i = 0; i < counter->columns; i++)
		op_counter_row(counter, index)[i] += counts[i];
	if (ret)
		*ret = index;
	return true;
}

const uint64_t *op_counter_find(const struct op_counter *counter, uint64_t key)
{
	const uint32_t *known = op_id_map_find(&counter->indexes, key);
	return known ? op_counter_row(counter, *known - 1) : NULL;
}

bool op_add_counts(struct op_u64s *totals, const uint64_t *counts, size_t columns)
{
	if (!op_u64s_extend(totals, columns))
		return false;
	for (size_t i = 0; i < columns; i++)
		totals->items[i] += counts[i];
	return true;
}

bool op_counter_totals(const struct op_counter *counter, struct op_u64s *totals)
{
	if (!op_u64s_extend(totals, counter->columns))
		return false;
	for (size_t i = 0; i < counter->keys.count; i++)
		if (!op_add_counts(totals, op_counter_row(counter, i), counter->columns))
			return false;
	return true;
}

bool op_reaches(const uint64_t *counts, const struct op_u64s *totals, double threshold)
{
	for (size_t i = 0; i < totals->count; i++)
		if (op_percent(counts[i], totals->items[i]) >= threshold)
			return true;
	return false;
}

bool op_report_add_row(struct op_report *report, struct op_row row, const uint64_t *counts,
		       const struct op_u64s *totals)
{
	row.first_cell = report->cells.count;
	for (size_t i = 0; i < report->profile->columns.count; i++)
		if (!op_cells_push(&report->cells,
				   (struct op_cell){ .share = op_share_in(report->profile, counts,
									  totals, i) }))
			return false;
	return op_rows_push(&report->rows, row);
}
