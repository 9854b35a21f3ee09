// Turns the kernel's walk along frame pointers into a stack, for samples that bring nothing else.
#pragma once

#include "daemon/unwind/unwinder.h"

/**
 * Add the chain's frames to `stack`, and set its cut. A function that has not set up the frame
 * pointer hides its caller; where its rules show that, a frame in `skipped` takes the caller's
 * place. `sampled` is NULL, or a more exact address for the first frame.
 */
enum op_unwind_result op_follow_chain(struct op_rule_cache *cache,
				      const struct op_code_finder *finder,
				      const struct op_chain *chain, const uint64_t *sampled,
				      struct op_image *skipped, struct op_stack *stack);
