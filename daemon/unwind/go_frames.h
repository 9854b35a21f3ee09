// The sizes of Go's frames, from the table that its runtime uses and that strip leaves alone.
#pragma once

#include "daemon/unwind/ruleless_code.h"
#include "libop/go_module.h"

/** A zeroed one is empty. */
struct op_go_frames {
	struct op_go_module module;
	uint64_t function_count;
};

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

/** Leaves it empty, unless the file is of Go 1.18 or later. */
void op_go_frames_read(struct op_go_frames *frames, const struct op_elf *file, int fd);
void op_go_frames_release(struct op_go_frames *frames);
/** False if the address is in no Go function. */
bool op_go_frame_at(const struct op_go_frames *frames, uint64_t address, struct op_go_frame *ret);
