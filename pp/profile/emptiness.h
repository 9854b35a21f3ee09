// Says why a profile has no samples, and which words of a spec chose none.
#pragma once

#include "pp/profile/profile.h"

#define OP_TOO_STRICT "no sample files found: profile specification too strict ?"

/** For a profile that still has all the sessions' events. */
struct op_error *op_explain_emptiness(const struct op_profile *profile);
void op_warn_of_idle_terms(const struct op_profile *profile, const struct op_notices *notices);
