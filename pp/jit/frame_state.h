// Whether a JIT function had set up its frame at some instruction, going by its x86-64 code.
#pragma once

#include "pp/jit/jit_code.h"

enum op_frame_state {
	OP_FRAME_IN_DOUBT,
	OP_FRAME_SET_UP,
	OP_FRAME_ABSENT, // Its return address is on top of the stack, or under the frame pointer.
};

enum op_frame_state op_jit_frame_state(const struct op_jit_function *function, uint64_t offset);
