#include "daemon/process/address_space.h"

OP_DEFINE_VECTOR(regions, struct op_region)

struct op_address_space {
	unsigned int references;
	struct regions regions; // Sorted and disjoint. Each holds a reference to its binding.
};

struct op_address_space *op_address_space_ref(struct op_address_space *space)
{
	if (space)
		space->references++;
	return space;
}

void op_address_space_unref(struct op_address_space *space)
{
	if (!space || --space->references)
		return;
	OP_VECTOR_FOR_EACH(region, &space->regions)
		op_binding_unref(region->binding);
	regions_release(&space->regions);
	free(space);
}

static bool make_private(struct op_address_space **space)
{
	struct op_address_space *shared = *space;
	if (shared && shared->references == 1)
		return true;
	struct op_address_space *copy = calloc(1, sizeof(*copy));
	if (!copy || !regions_extend(&copy->regions, shared ? shared->regions.count : 0)) {
		free(copy);
		return false;
	}
	copy->references = 1;
	for (size_t i = 0; shared && i < shared->regions.count; i++) {
		copy->regions.items[i] = shared->regions.items[i];
		op_binding_ref(shared->regions.items[i].binding);
	}
	op_address_space_unref(shared);
	*space = copy;
	return true;
}

static size_t first_ending_after(const struct regions *regions, uint64_t address)
{
	size_t low = 0, high = regions->count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (regions->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct op_region part_of(struct op_region region, uint64_t start, uint64_t end)
{
	region.offset += start - region.start;
	region.start = start;
	region.end = end;
	op_binding_ref(region.binding);
	return region;
}

static bool replace(struct op_address_space **space, struct op_region region, bool by_hole)
{
	if (region.start >= region.end)
		return true;
	if (!make_private(space) ||
	    !regions_reserve(&(*space)->regions, (*space)->regions.count + 2))
		return false;
	struct regions *regions = &(*space)->regions;
	struct op_region *items = regions->items;
	size_t first = first_ending_after(regions, region.start), end = first;
	while (end < regions->count && items[end].start < region.end)
		end++;

	struct op_region pieces[3];
	size_t count = 0;
	if (first < end && items[first].start < region.start)
		pieces[count++] = part_of(items[first], items[first].start, region.start);
	if (!by_hole)
		pieces[count++] = part_of(region, region.start, region.end);
	if (first < end && items[end - 1].end > region.end)
		pieces[count++] = part_of(items[end - 1], region.end, items[end - 1].end);

	for (size_t i = first; i < end; i++)
		op_binding_unref(items[i].binding);
	memmove(items + first + count, items + end, (regions->count - end) * sizeof(*items));
	memcpy(items + first, pieces, count * sizeof(*items));
	regions->count += count - (end - first);
	return true;
}

bool op_address_space_map(struct op_address_space **space, struct op_region region)
{
	return replace(space, region, false);
}

bool op_address_space_unmap(struct op_address_space **space, uint64_t start, uint64_t end)
{
	return replace(space, (struct op_region){ .start = start, .end = end }, true);
}

const struct op_region *op_address_space_find(const struct op_address_space *space,
					      uint64_t address)
{
	if (!space)
		return NULL;
	size_t at = first_ending_after(&space->regions, address);
	return at < space->regions.count && space->regions.items[at].start <= address ?
		       &space->regions.items[at] :
		       NULL;
}
