// The executable mappings of a process, or of the kernel. A space that is shared is copied before
// it changes, so a fork is cheap, and a sample that holds a reference keeps the view of its time.
// NULL is the empty space. A change that runs out of memory may lose regions.
#pragma once

#include "daemon/process/image.h"

struct op_region {
	uint64_t start, end, offset;
	struct op_binding *binding;
	bool was_entered; // The kernel loaded it: it is the program or its interpreter.
};

struct op_address_space;

struct op_address_space *op_address_space_ref(struct op_address_space *space);
void op_address_space_unref(struct op_address_space *space);

/** Map `region` over whatever was there. This may replace *space. */
OP_MUST_CHECK bool op_address_space_map(struct op_address_space **space, struct op_region region);
OP_MUST_CHECK bool op_address_space_unmap(struct op_address_space **space, uint64_t start,
					  uint64_t end);
/** About how much memory a region takes, and all of a space. */
size_t op_region_weight(const struct op_region *region);
size_t op_address_space_weight(const struct op_address_space *space);
/** Map into *to those regions of `from` that have been on a sampled stack, or were entered. */
OP_MUST_CHECK bool op_address_space_copy_used(const struct op_address_space *from,
					      struct op_address_space **to);
/** NULL if nothing is there. */
const struct op_region *op_address_space_find(const struct op_address_space *space,
					      uint64_t address);
