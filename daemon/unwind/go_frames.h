// The sizes of Go's frames, from the table that its runtime uses and that strip leaves alone.
#pragma once

#include "libop/go_module.h"

struct op_go_frame {
	enum op_go_kind {
		OP_GO_CALLED,
		OP_GO_INJECTED, // A signal handler made it look called, at any instruction.
		OP_GO_SWITCHES, // It runs its callees on another stack.
		OP_GO_SIGRETURN,
		OP_GO_ROOT,
	} kind;
	uint32_t size; // How far sp has moved since the function's first instruction.
};

/** False if the address is in no Go function. */
bool op_go_frame_at(const struct op_go_module *module, uint64_t address, struct op_go_frame *ret);
