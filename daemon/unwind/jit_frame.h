// Steps out of generated code, which has no unwind rules, by the frame pointer: where that is
// known, or can be shown, to lead to the caller.
#pragma once

#include "daemon/unwind/snapshot.h"

/** What is known of the frames of some code that has no rules. */
enum op_jit_frames {
	OP_NOT_JIT,
	OP_JIT_UNKNOWN_FRAMES,
	OP_JIT_KEEPS_FRAMES,	 // Each function sets up the frame pointer before it calls another.
	OP_JIT_PUSHES_FRAMES,	 // And moves the stack pointer only after that.
	OP_JIT_HAND_MADE_FRAMES, // It keeps frames, but may pop its return address to any register.
};

struct op_jit_judge {
	bool (*is_code)(void *context, uint64_t address);
	void *context;
	enum op_jit_frames frames;
};

enum op_jit_step {
	OP_JIT_STEPPED,
	OP_JIT_STUCK,
	OP_JIT_OUTSIDE_COPY, // The frame pointer is sound, but the copy ends before its record.
};

/**
 * Move `registers` to the frame that the frame pointer leads to. If a caller may lie in between,
 * *doubt becomes the offset of the frame that says so (libdb/jit_log.h); otherwise 0.
 */
enum op_jit_step op_step_out_of_jit(const struct op_jit_judge *judge,
				    const struct op_snapshot *snapshot, bool is_return,
				    struct op_registers *registers, uint64_t *doubt);
