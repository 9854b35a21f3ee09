// The DWARF expressions that unwind rules use: for signal frames, PLTs and realigned stacks.
#pragma once

#include "daemon/unwind/snapshot.h"

struct op_operation {
	uint8_t atom; // A DW_OP_ code.
	uint64_t first, second;
};

enum op_evaluation {
	OP_EVALUATED,
	OP_OUTSIDE_COPY, // It needs memory that the sample did not bring.
	OP_BELOW_COPY,	 // The same, just below the stack pointer.
	OP_NOT_EVALUABLE,
};

struct op_frame_state {
	const struct op_snapshot *snapshot;
	struct op_registers registers;
	uint64_t cfa;
};

static inline enum op_evaluation op_load_word(const struct op_snapshot *snapshot, uint64_t address,
					      uint64_t *ret)
{
	const uint64_t red_zone = 128;
	if (op_snapshot_word(snapshot, address, ret))
		return OP_EVALUATED;
	return snapshot->registers.values[snapshot->arch->sp] - address - 1 < red_zone ?
		       OP_BELOW_COPY :
		       OP_OUTSIDE_COPY;
}

enum op_evaluation op_evaluate(const struct op_operation *operations, size_t count,
			       const struct op_frame_state *state, uint64_t *ret);
