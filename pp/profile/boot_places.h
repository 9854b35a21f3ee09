// Where a group of a boot's samples or waits is shown: its use of time, its owner and its function.
#pragma once

#include "pp/profile/views.h"

struct op_boot_place {
	bool is_shown;
	bool is_whole; // Its time is all of the owner's on a CPU, and so it has no function.
	enum op_boot_use use;
	struct op_buffer owner, function; // The owner is a thread's name, or a driver's.
};

void op_boot_place_release(struct op_boot_place *place);
/** The profile must be grouped by event, task, state and callers. */
struct op_error *op_place_in_boot(const struct op_view_input *input, const struct op_group *group,
				  struct op_boot_place *ret);
