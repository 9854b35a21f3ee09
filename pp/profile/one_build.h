// For tools that can show only one build of a path.
#pragma once

#include "pp/profile/profile.h"

/**
 * Where several builds of one path have samples, drop the groups and arcs of all but one, and say
 * so. It keeps the one that an operand is a file of, else the one now on disk, else the newest.
 */
struct op_error *op_keep_one_build_per_path(struct op_profile *profile,
					    const struct op_notices *notices);
/** Whether the file now at the image's path, under any root, is of the build that ran. */
bool op_image_is_on_disk(const struct op_profile *profile, const struct op_profile_image *image);
/** Above 0 if `a` is the newer. */
int op_compare_image_ages(const struct op_profile_image *a, const struct op_profile_image *b);
