// What a reader of a report must know so as not to be misled by it.
#pragma once

#include "pp/profile/profile.h"

void op_give_caveats(const struct op_profile *profile, bool uses_stacks,
		     const struct op_notices *notices);
