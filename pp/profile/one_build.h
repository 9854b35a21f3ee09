// For tools that can show only one build of a path.
#pragma once

#include "pp/profile/profile.h"

/**
 * Where several builds of one path have samples, drop the groups and arcs of all but one, and say
 * so. It keeps the one that an operand is a file of, else the one now on disk, else the newest.
 */
struct op_error *op_keep_one_build_per_path(struct op_profile *profile,
					    const struct op_notices *notices);
