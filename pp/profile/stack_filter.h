// under: and not-under:, which keep or drop the stacks that pass through a function or an image.
#pragma once

#include "pp/symbols/resolver.h"

/** That no sample is left is an error, with the code ESRCH. */
struct op_error *op_filter_stacks(struct op_profile *profile, struct op_resolver *resolver,
				  const struct op_notices *notices);
