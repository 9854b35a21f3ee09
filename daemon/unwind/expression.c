#include "daemon/unwind/expression.h"

#include <dwarf.h>

struct machine {
	uint64_t stack[32];
	size_t depth;
	enum op_evaluation status;
};

// The first failure sticks.
static void note(struct machine *machine, enum op_evaluation status)
{
	if (machine->status == OP_EVALUATED)
		machine->status = status;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth < OP_COUNT(machine->stack))
		machine->stack[machine->depth++] = value;
	else
		note(machine, OP_NOT_EVALUABLE);
}

static uint64_t peek(struct machine *machine, uint64_t below)
{
	if (below < machine->depth)
		return machine->stack[machine->depth - 1 - below];
	note(machine, OP_NOT_EVALUABLE);
	return 0;
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);
	machine->depth -= machine->depth > 0;
	return value;
}

static void push_register(struct machine *machine, const struct op_frame_state *state,
			  uint64_t number, uint64_t offset)
{
	if (op_register_is_known(&state->registers, number))
		push(machine, state->registers.values[number] + offset);
	else
		note(machine, OP_NOT_EVALUABLE);
}

static uint64_t combine(struct machine *machine, uint8_t atom)
{
	uint64_t b = pop(machine), a = pop(machine);
	switch (atom) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	default:
		note(machine, OP_NOT_EVALUABLE);
		return 0;
	}
}

static void execute(struct machine *machine, const struct op_operation *operation,
		    const struct op_frame_state *state)
{
	uint64_t value = 0;
	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, operation->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, operation->first);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, state, operation->atom - DW_OP_breg0, operation->first);
		break;
	case DW_OP_bregx:
		push_register(machine, state, operation->first, operation->second);
		break;
	case DW_OP_call_frame_cfa:
		push(machine, state->cfa);
		break;
	case DW_OP_deref:
		note(machine,
		     op_load_word(state->snapshot,
				  op_arch_wrap(state->snapshot->arch, pop(machine)), &value));
		push(machine, value);
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + operation->first);
		break;
	case DW_OP_neg:
		push(machine, -pop(machine));
		break;
	case DW_OP_not:
		push(machine, ~pop(machine));
		break;
	case DW_OP_dup:
		push(machine, peek(machine, 0));
		break;
	case DW_OP_over:
		push(machine, peek(machine, 1));
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_nop:
		break;
	default:
		push(machine, combine(machine, operation->atom));
	}
}

enum op_evaluation op_evaluate(const struct op_operation *operations, size_t count,
			       const struct op_frame_state *state, uint64_t *ret)
{
	struct machine machine = { .status = OP_EVALUATED };
	for (size_t i = 0; i < count && machine.status == OP_EVALUATED; i++)
		execute(&machine, &operations[i], state);
	*ret = op_arch_wrap(state->snapshot->arch, pop(&machine));
	return machine.status;
}
