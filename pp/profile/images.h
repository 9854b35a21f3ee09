// The images of a profile: the same one in many segments is one, and each build gets a name.
#pragma once

#include "pp/profile/profile.h"

/** The image's strings are copied, all but its store. */
struct op_error *op_profile_add_image(struct op_profile *profile, struct op_profile_image image,
				      uint32_t *ret);
/** What tells it from other builds of its path. Empty for an image that has no builds. */
struct op_build_id_text op_version_of(const struct op_image_info *info);
/** After all groups are there. Builds of one path that both have samples get a short id. */
struct op_error *op_profile_name_builds(struct op_profile *profile);

/** Each BPF function is an image, and all are shown as one. */
static inline const char *op_shown_path(const struct op_image_info *info)
{
	return info->kind == OP_IMAGE_BPF ? OP_BPF_IMAGE : info->path;
}
