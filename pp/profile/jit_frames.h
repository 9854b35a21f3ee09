// Turns frames in generated code into frames of the functions that were there at the sample's time.
#pragma once

#include "pp/profile/profile.h"

/** Move `frame`, which is in a profile's image that has a log, into its function's image. */
struct op_error *op_name_jit_frame(struct op_profile *profile, uint64_t time,
				   struct op_frame *frame, struct op_jit_match *ret);

/**
 * `doubt` is a frame in [skipped] above `callee`, which is named already. Make it the real caller,
 * or a plain [skipped]. Sets *is_void if the callee's code shows that nothing belongs there.
 */
struct op_error *op_settle_jit_doubt(struct op_profile *profile, uint64_t time,
				     struct op_frame callee, struct op_frame *doubt, bool *is_void);

void op_jit_logs_release(struct op_jit_logs *logs);
/** New strings: what is wrong with the profile's JIT names. */
OP_MUST_CHECK bool op_list_jit_caveats(const struct op_profile *profile, struct op_strings *ret);
