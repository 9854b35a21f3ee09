// The quick way up a stack. Nearly all callers have a plain rule, which needs no register but the
// stack and frame pointers, so the others are not recovered on the way.
#pragma once

#include "daemon/unwind/unwinder.h"

/**
 * From `registers`, which are at a return address, add frames for as long as their rules are plain
 * and in the cache. What stops it, it leaves to op_unwind(). Gives whether it moved at all.
 */
bool op_skim(const struct op_rule_cache *cache, const struct op_code_finder *finder,
	     const struct op_snapshot *snapshot, size_t most_frames, struct op_registers *registers,
	     struct op_live_frames *frames);
