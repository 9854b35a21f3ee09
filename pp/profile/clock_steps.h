// Steps of time that count from 1970, so that they are the same in every range, zone and host.
// As for since: and until:, a sample belongs where the middle of its cell lies.
#pragma once

#include "libdb/time_grid.h"
#include "libutil/map.h"

/** In nanoseconds of the wall clock. Both are 0 for samples that have no time. */
struct op_clock_step {
	uint64_t start, length;
};
OP_DEFINE_VECTOR(op_clock_step_list, struct op_clock_step)

struct op_clock_steps {
	uint64_t length;		// It is rounded up to whole cells of each segment.
	struct op_clock_step_list list; // In the order in which they came up.
	struct op_id_map indexes;
};

void op_clock_steps_release(struct op_clock_steps *steps);
/** The index of the step that holds the cell which starts then. A cell of length 0 has no time. */
OP_MUST_CHECK bool op_clock_step_of(struct op_clock_steps *steps, uint64_t cell_start,
				    uint64_t cell_length, uint32_t *ret);
