#include "pp/profile/clock_steps.h"

void op_clock_steps_release(struct op_clock_steps *steps)
{
	op_clock_step_list_release(&steps->list);
	op_id_map_release(&steps->indexes);
}

bool op_clock_step_of(struct op_clock_steps *steps, uint64_t cell_start, uint64_t cell_length,
		      uint32_t *ret)
{
	struct op_clock_step step = { 0 };
	if (cell_length) {
		uint64_t cells = (steps->length - 1) / cell_length + 1;
		step.length = OP_MIN(cells, UINT64_MAX / cell_length) * cell_length;
		step.start = (cell_start + cell_length / 2) / step.length * step.length;
	}
	uint32_t *known = op_id_map_insert(&steps->indexes, op_hash_pair(step.start, step.length));
	if (!known || (!*known && !op_clock_step_list_push(&steps->list, step)))
		return false;
	*known = *known ? *known : steps->list.count;
	*ret = *known - 1;
	return true;
}
