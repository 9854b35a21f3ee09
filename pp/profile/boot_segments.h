// Finds the recording of a boot among the segments of some sessions.
#pragma once

#include "pp/profile/sessions.h"

/** Keep only the last boot that the range of time touches, and all of that. None is an error. */
struct op_error *op_sessions_keep_boot(struct op_sessions *sessions,
				       const struct op_notices *notices);
