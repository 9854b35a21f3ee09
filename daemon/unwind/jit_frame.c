#include "daemon/unwind/jit_frame.h"

#include "libdb/jit_log.h"

// A function that has no frame record of its own has its return address below the one that the
// frame pointer shows. So if nothing there points to code, the record is this function's.
static bool may_hold_return_address(const struct op_jit_judge *judge,
				    const struct op_snapshot *snapshot, uint64_t from, uint64_t to)
{
	uint64_t word;
	for (uint64_t at = from; at < to; at += snapshot->arch->word_size)
		if (!op_snapshot_word(snapshot, at, &word) || judge->is_code(judge->context, word))
			return true;
	return false;
}

// Hand-made code pops its return address while it arranges arguments; HotSpot's, to %rax.
static bool may_have_popped_it(const struct op_jit_judge *judge, const struct op_arch *arch,
			       const struct op_registers *registers)
{
	unsigned int count = judge->frames == OP_JIT_HAND_MADE_FRAMES ?
				     arch->pc :
				     judge->frames == OP_JIT_KEEPS_FRAMES;
	for (unsigned int i = 0; i < count; i++)
		if (op_register_is_known(registers, i) &&
		    judge->is_code(judge->context, registers->values[i]))
			return true;
	return false;
}

// The word may as well be left over from an earlier call. Only the function's code can tell.
static uint64_t likely_caller(const struct op_jit_judge *judge, const struct op_snapshot *snapshot,
			      uint64_t sp, uint64_t fp)
{
	uint64_t word;
	bool is_read = op_snapshot_word(snapshot, sp, &word);
	if (is_read && word == fp)
		is_read = op_snapshot_word(snapshot, sp + snapshot->arch->word_size, &word);
	return is_read && judge->is_code(judge->context, word) ? word : OP_DOUBT_WITHOUT_ADDRESS;
}

enum op_jit_step op_step_out_of_jit(const struct op_jit_judge *judge,
				    const struct op_snapshot *snapshot, bool is_return,
				    struct op_registers *registers, uint64_t *doubt)
{
	const struct op_arch *arch = snapshot->arch;
	const uint64_t sp = registers->values[arch->sp], fp = registers->values[arch->fp],
		       word_size = arch->word_size;
	*doubt = 0;
	// With a link register, the stack does not show whether there is a frame, nor where it
	// ends.
	if (arch->set_by_call || !op_register_is_known(registers, arch->fp) || fp < sp ||
	    fp % word_size)
		return OP_JIT_STUCK;

	bool keeps_frames = judge->frames != OP_JIT_UNKNOWN_FRAMES;
	uint64_t callers_fp, callers_pc;
	if (!op_snapshot_word(snapshot, fp, &callers_fp) ||
	    !op_snapshot_word(snapshot, fp + word_size, &callers_pc))
		return keeps_frames && is_return ? OP_JIT_OUTSIDE_COPY : OP_JIT_STUCK;
	if (!judge->is_code(judge->context, callers_pc))
		return OP_JIT_STUCK;

	uint64_t end = judge->frames == OP_JIT_PUSHES_FRAMES ? OP_MIN(fp, sp + 2 * word_size) : fp;
	if (!(keeps_frames && is_return) && may_hold_return_address(judge, snapshot, sp, end)) {
		if (!keeps_frames)
			return OP_JIT_STUCK;
		*doubt = likely_caller(judge, snapshot, sp, fp);
	} else if (!is_return && may_have_popped_it(judge, arch, registers)) {
		*doubt = OP_DOUBT_WITHOUT_ADDRESS;
	}
	registers->known = 0;
	op_register_set(registers, arch->pc, callers_pc);
	op_register_set(registers, arch->fp, callers_fp);
	op_register_set(registers, arch->sp, fp + 2 * word_size);
	return OP_JIT_STEPPED;
}
