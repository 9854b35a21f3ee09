// The runs, or the lengths of time, whose spread tells a comparison how noisy a profile is.
#pragma once

#include "pp/profile/profile.h"

// Few and long, so that one says little about the next.
#define OP_TIME_BATCHES 10

/** Whether all of the profile is whole runs of a command. */
bool op_profile_is_of_runs(const struct op_profile *profile);
/** Give each group its batch, and the profile their exposures. It must have estimates. */
struct op_error *op_profile_batch(struct op_profile *profile, bool by_run);
