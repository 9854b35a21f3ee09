// A space is the root of a treap, whose nodes it shares with its earlier and forked versions.
// A change copies only the shared nodes on its way, however many mappings there are.
#include "daemon/process/address_space.h"

#include "libutil/hash.h"

struct op_address_space {
	struct op_region region; // Disjoint from the others. It holds a reference to its binding.
	struct op_address_space *below, *above;
	unsigned int references;
	uint32_t rank; // Random, and no less than its children's.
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
	op_binding_unref(space->region.binding);
	op_address_space_unref(space->below);
	op_address_space_unref(space->above);
	free(space);
}

static struct op_address_space *new_node(struct op_region region)
{
	struct op_address_space *node = malloc(sizeof(*node));
	if (!node)
		return NULL;
	op_binding_ref(region.binding);
	*node = (struct op_address_space){ .region = region,
					   .references = 1,
					   .rank = op_hash_pair((uintptr_t)node, region.start) };
	return node;
}

static bool make_private(struct op_address_space **node)
{
	struct op_address_space *shared = *node;
	if (shared->references == 1)
		return true;
	struct op_address_space *copy = new_node(shared->region);
	if (!copy)
		return false;
	copy->below = op_address_space_ref(shared->below);
	copy->above = op_address_space_ref(shared->above);
	copy->rank = shared->rank;
	shared->references--;
	*node = copy;
	return true;
}

// Moves the regions that start at `address` or later from *low to *high, which is empty.
static bool split(struct op_address_space **low, uint64_t address, struct op_address_space **high)
{
	while (*low) {
		if (!make_private(low))
			return false;
		struct op_address_space *node = *low;
		if (node->region.start < address) {
			low = &node->above;
		} else {
			*low = OP_TAKE(node->below);
			*high = node;
			high = &node->below;
		}
	}
	return true;
}

// Moves all of *high, which lies above it, to *low.
static bool join(struct op_address_space **low, struct op_address_space **high)
{
	while (*low && *high) {
		if ((*low)->rank >= (*high)->rank) {
			if (!make_private(low))
				return false;
			low = &(*low)->above;
		} else {
			if (!make_private(high))
				return false;
			struct op_address_space *node = *high;
			*high = node->below;
			node->below = *low;
			*low = node;
			low = &node->below;
		}
	}
	if (*high)
		*low = OP_TAKE(*high);
	return true;
}

static struct op_address_space *new_part(struct op_region region, uint64_t start, uint64_t end)
{
	region.offset += start - region.start;
	region.start = start;
	region.end = end;
	return new_node(region);
}

static bool replace(struct op_address_space **space, struct op_region region, bool by_hole)
{
	if (region.start >= region.end)
		return true;
	const struct op_region *first = op_address_space_find(*space, region.start),
			       *last = op_address_space_find(*space, region.end - 1);
	uint64_t from = first ? first->start : region.start;
	struct op_address_space *pieces[4] = { 0 }, *covered = NULL;
	bool is_done =
		(from == region.start || (pieces[0] = new_part(*first, from, region.start))) &&
		(by_hole || (pieces[1] = new_node(region))) &&
		(!last || last->end == region.end ||
		 (pieces[2] = new_part(*last, region.end, last->end))) &&
		split(space, region.end, &pieces[3]) && split(space, from, &covered);
	for (size_t i = 0; i < OP_COUNT(pieces); i++) {
		is_done = is_done && join(space, &pieces[i]);
		op_address_space_unref(pieces[i]);
	}
	op_address_space_unref(covered);
	return is_done;
}

bool op_address_space_map(struct op_address_space **space, struct op_region region)
{
	return replace(space, region, false);
}

bool op_address_space_unmap(struct op_address_space **space, uint64_t start, uint64_t end)
{
	return replace(space, (struct op_region){ .start = start, .end = end }, true);
}

size_t op_region_weight(const struct op_region *region)
{
	return sizeof(struct op_address_space) + sizeof(struct op_binding) +
	       strlen(region->binding->mapping.path);
}

size_t op_address_space_weight(const struct op_address_space *space)
{
	return space ? op_region_weight(&space->region) + op_address_space_weight(space->below) +
			       op_address_space_weight(space->above) :
		       0;
}

bool op_address_space_copy_used(const struct op_address_space *from, struct op_address_space **to)
{
	if (!from)
		return true;
	const struct op_region *region = &from->region;
	bool is_used = region->was_entered || region->binding->image || region->binding->is_opening;
	return (!is_used || op_address_space_map(to, *region)) &&
	       op_address_space_copy_used(from->below, to) &&
	       op_address_space_copy_used(from->above, to);
}

const struct op_region *op_address_space_find(const struct op_address_space *space,
					      uint64_t address)
{
	while (space && address - space->region.start >= space->region.end - space->region.start)
		space = address < space->region.start ? space->below : space->above;
	return space ? &space->region : NULL;
}
