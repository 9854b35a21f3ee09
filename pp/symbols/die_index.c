#include "pp/symbols/die_index.h"

// Linkers move the debug data of discarded code to 0 or 1, and an offset in it may be added.
#define LEAST_ADDRESS 2

void op_die_index_release(struct op_die_index *index)
{
	op_indexed_dies_release(&index->dies);
	op_die_ranges_release(&index->ranges);
}

bool op_die_index_add(struct op_die_index *index, Dwarf_Die *die, uint32_t outer)
{
	size_t before = index->ranges.count;
	for (struct op_range_walk walk = { 0 }; op_next_code_range(index->split, die, &walk);)
		if (walk.start >= LEAST_ADDRESS && walk.start < walk.end &&
		    !op_die_ranges_push(&index->ranges,
					(struct op_die_range){ walk.start, walk.end,
							       .die = index->dies.count }))
			return false;
	return index->ranges.count == before ||
	       op_indexed_dies_push(&index->dies, (struct op_indexed_die){ *die, outer });
}

static int compare_ranges(const void *left, const void *right)
{
	const struct op_die_range *a = left, *b = right;
	return a->start != b->start ? OP_COMPARE(a->start, b->start) : OP_COMPARE(a->die, b->die);
}

void op_die_index_sort(struct op_die_index *index)
{
	op_die_ranges_sort(&index->ranges, compare_ranges);
	uint64_t reach = 0;
	OP_VECTOR_FOR_EACH(range, &index->ranges)
		range->reach = reach = OP_MAX(reach, range->end);
}

uint32_t op_die_index_find(const struct op_die_index *index, uint64_t address)
{
	const struct op_die_range *ranges = index->ranges.items;
	size_t low = 0, high = index->ranges.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	uint32_t found = 0;
	for (; low && ranges[low - 1].reach > address; low--)
		if (ranges[low - 1].end > address)
			found = OP_MAX(found, ranges[low - 1].die + 1);
	return found;
}
