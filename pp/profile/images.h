// The images of a profile: the same one in many segments is one, and each build gets a name.
#pragma once

#include "pp/profile/profile.h"

struct op_error *op_profile_add_image(struct op_profile *profile, const struct op_image_info *info,
				      const char *store, const char *kernel_release, uint32_t *ret);
/** After all groups are there. Builds of one path that both have samples get a short id. */
struct op_error *op_profile_name_builds(struct op_profile *profile);
