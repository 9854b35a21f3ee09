// Puts each group of a profile in a column: one for each event, process, thread or CPU.
#pragma once

#include "pp/profile/profile.h"

/** Once no more groups will be dropped. That they differ along two axes may be an error. */
struct op_error *op_profile_make_columns(struct op_profile *profile,
					 const struct op_notices *notices);
/** As the spec has it: "tid". */
const char *op_axis_name(enum op_axis axis);
