// What a reader of a report must know so as not to be misled by it.
#pragma once

#include "pp/profile/profile.h"

/** Of kernel samples that did not come by NMI. NULL if the profile has none. */
const char *op_caveat_of_masked_code(const struct op_profile *profile);
/** For a call graph that turned out to have none. */
void op_explain_lack_of_arcs(const struct op_profile *profile, const struct op_notices *notices);
void op_give_caveats(const struct op_profile *profile, bool uses_stacks,
		     const struct op_notices *notices);
