// Finds the frame of x86 code that has no rules, by reading on to where it returns. Unlike a
// prologue, that needs no symbol, and holds at every instruction.
#pragma once

#include "daemon/unwind/arch.h"
#include "daemon/unwind/ruleless_code.h"

#define OP_X86_REGISTERS 16

/** An address, by a register's value at the place where the reading began. */
struct op_place {
	enum op_place_base {
		OP_NOWHERE,
		OP_FROM_SP,
		OP_FROM_FP,
	} base;
	int64_t offset;
};

struct op_frame_layout {
	struct op_place cfa;
	uint16_t restored;			 // A bit for each register that gets loaded,
	struct op_place slots[OP_X86_REGISTERS]; // and from where. Numbered as in instructions.
};

/** False if no path is sure to be the function's own way out. */
bool op_read_to_epilogue(const struct op_ruleless_code *code, const struct op_arch *arch,
			 uint64_t offset, bool is_return, struct op_frame_layout *ret);
