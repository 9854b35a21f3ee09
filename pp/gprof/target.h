// The one binary and the one event that a gmon.out is of.
#pragma once

#include "pp/symbols/resolver.h"

struct op_gprof_target {
	const struct op_profile *profile;
	struct op_resolver *resolver;
	const struct op_profile_image *image;
	const struct op_image_symbols *symbols; // With a file of code.
};

/** The profile must be grouped by event. That the spec leaves a choice is an error. */
struct op_error *op_gprof_choose(const struct op_profile *profile, struct op_resolver *resolver,
				 const struct op_notices *notices, struct op_gprof_target *ret);
/** Whether code of `image`, on the group's stack, is the target's and is selected. */
bool op_gprof_covers(const struct op_gprof_target *target, const struct op_group *group,
		     uint32_t image);
