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
	OP_NOT_EVALUABLE,
};

struct op_frame_state {
	const struct op_snapshot *snapshot;
	struct op_registers registers;
	uint64_t cfa;
};

enum op_evaluation op_evaluate(const struct op_operation *operations, size_t count,
			       const struct op_frame_state *state, uint64_t *ret);
