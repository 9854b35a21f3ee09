// The one selection that every entry passes through. Matching marks the terms that matched.
#pragma once

#include "pp/profile/profile.h"

bool op_match_event(struct op_spec *spec, const struct op_event *event);
bool op_match_state(struct op_spec *spec, uint32_t state);
bool op_match_task(struct op_spec *spec, const struct op_task_info *task, uint32_t cpu);
bool op_term_names_image(const struct op_term *term, const struct op_image_info *image);
/** A bit for each tag that has a term which the image matches. */
unsigned int op_match_image(struct op_spec *spec, const struct op_image_info *image);

/** The image that is shown as holding code of `image` that ran in `application`. */
static inline uint32_t op_shown_image(const struct op_profile *profile, uint32_t application,
				      uint32_t image)
{
	return profile->images.items[image].origin == OP_FROM_FOLDED ? application : image;
}

/** The image under which the default view shows code of `image` that ran in `application`. */
uint32_t op_shown_application(const struct op_profile *profile, uint32_t application,
			      uint32_t image);
/** Whether the query, by its image rule, selects code of `image` that ran in `application`. */
bool op_profile_shows(const struct op_profile *profile, uint32_t application, uint32_t image);
/** The same, of the frame at `node` in a stack of that application. */
bool op_profile_shows_frame(const struct op_profile *profile, uint32_t application, uint32_t node);
