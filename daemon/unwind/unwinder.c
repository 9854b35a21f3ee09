#include "daemon/unwind/unwinder.h"

#include <dwarf.h>

#include "daemon/unwind/red_zone.h"
#include "daemon/unwind/skim.h"

// No stack copy holds more, so beyond this the rules go round in circles.
#define MOST_STEPS 131072
#define ENTRY_SCAN_WORDS 32
#define ROOT_SCAN_SLOTS 6
#define CALL_ALIGNMENT 16
#define LARGEST_SIGNAL_FRAME (16 * OP_KIB)

struct walk {
	const struct op_rule_cache *cache;
	const struct op_arch *arch;
	struct op_frame_state state;
	bool is_return;	     // Whether the current pc is a return address.
	bool has_left_stack; // It has gone on from the stack that was copied to another.
	bool may_skim, has_skimmed;
	size_t chain_at; // The current pc's place in the kernel's chain, once we follow it; else 0.
};

static inline enum op_evaluation follow(const struct walk *walk, const struct op_recipe *recipe,
					uint64_t *ret)
{
	const struct op_frame_state *state = &walk->state;
	uint64_t address = op_arch_wrap(walk->arch, state->cfa + recipe->value);
	enum op_evaluation status;
	switch (recipe->kind) {
	case OP_STORED_AT_CFA:
		break;
	case OP_REGISTER_PLUS:
		*ret = op_arch_wrap(walk->arch,
				    state->registers.values[recipe->base] + recipe->value);
		return op_register_is_known(&state->registers, recipe->base) ? OP_EVALUATED :
									       OP_NOT_EVALUABLE;
	case OP_IS_EXPRESSION:
		return op_evaluate(walk->cache->operations.items + recipe->value, recipe->length,
				   state, ret);
	case OP_STORED_AT_EXPRESSION:
		status = op_evaluate(walk->cache->operations.items + recipe->value, recipe->length,
				     state, &address);
		if (status != OP_EVALUATED)
			return status;
		break;
	default:
		return OP_NOT_EVALUABLE;
	}
	return op_load_word(state->snapshot, address, ret);
}

static bool is_found_by_frame_pointer(const struct walk *walk, const struct op_recipe *recipe)
{
	return recipe->kind == OP_STORED_AT_EXPRESSION && recipe->length &&
	       walk->cache->operations.items[recipe->value + recipe->length - 1].atom ==
		       DW_OP_breg0 + walk->arch->fp;
}

// In an epilogue, compilers go on saying that a register is in its slot after it was popped.
static bool was_popped(const struct walk *walk, const struct op_recipe *recipe)
{
	const uint64_t sp = walk->state.registers.values[walk->arch->sp], cfa = walk->state.cfa;
	if (walk->is_return)
		return false;
	// gcc's slots in a realigned frame go by the frame pointer, which is itself popped last.
	if (is_found_by_frame_pointer(walk, recipe))
		return walk->state.registers.values[walk->arch->fp] - sp >= cfa - sp;
	return recipe->kind == OP_STORED_AT_CFA &&
	       op_arch_wrap(walk->arch, cfa + recipe->value) < sp;
}

static enum op_evaluation step_by_rule(struct walk *walk, const struct op_rule *rule)
{
	const struct op_arch *arch = walk->arch;
	struct op_registers *registers = &walk->state.registers;
	const struct op_recipe *recipes = walk->cache->recipes.items + rule->first_recipe;
	uint64_t values[OP_REGISTERS], pc, cfa;
	enum op_evaluation status = follow(walk, &rule->cfa, &cfa);
	if (status == OP_BELOW_COPY && !walk->is_return &&
	    op_find_sha2_cfa(walk->state.snapshot, &cfa))
		status = OP_EVALUATED;
	if (status != OP_EVALUATED)
		return status;
	walk->state.cfa = cfa;
	// A caller's frame lies above its callee's, unless a signal changed stacks. Only a leaf
	// may take no room.
	uint64_t sp = registers->values[arch->sp];
	if (rule->kind == OP_RULE_CALL && (cfa < sp || (cfa == sp && walk->is_return)))
		return OP_NOT_EVALUABLE;
	status = follow(walk, &recipes[0], &pc);
	if (status != OP_EVALUATED)
		return status;

	// A rule that trusts a scratch register across a call, as libcrypto's do, is right.
	uint64_t found = 0, known = registers->known;
	for (size_t i = 1; i < rule->recipe_count; i++) {
		if (was_popped(walk, &recipes[i]))
			continue;
		known &= ~(UINT64_C(1) << recipes[i].target);
		if (follow(walk, &recipes[i], &values[i]) == OP_EVALUATED)
			found |= UINT64_C(1) << i;
	}
	registers->known = known;
	op_register_set(registers, arch->sp, cfa);
	op_register_set(registers, arch->pc, pc & arch->code_mask);
	for (size_t i = 1; i < rule->recipe_count; i++)
		if (found >> i & 1)
			op_register_set(registers, recipes[i].target, values[i]);
	walk->is_return = rule->kind == OP_RULE_CALL && rule->quirk != OP_INTERRUPTS;
	walk->has_left_stack |= rule->kind == OP_RULE_SIGNAL &&
				registers->values[arch->sp] - sp > LARGEST_SIGNAL_FRAME;
	registers->known &= walk->is_return ? ~arch->set_by_call : UINT64_MAX;
	return OP_EVALUATED;
}

// Find which link of the kernel's frame-pointer chain the current frame's record is.
static bool join_chain(struct walk *walk)
{
	const struct op_snapshot *snapshot = walk->state.snapshot;
	uint64_t link = snapshot->registers.values[walk->arch->fp];
	for (size_t at = 0; at + 1 < snapshot->frame_chain.count; at++) {
		if (link == walk->state.registers.values[walk->arch->fp]) {
			walk->chain_at = at;
			return true;
		}
		if (!op_snapshot_word(snapshot, link, &link))
			break;
	}
	return false;
}

// Past the end of the copy, the chain is right for as long as each frame has a frame record.
static bool step_by_chain(struct walk *walk, const struct op_rule *rule)
{
	const struct op_chain *chain = &walk->state.snapshot->frame_chain;
	if (!rule->has_frame_record || (rule->quirk == OP_RECORD_AT_CALLS && !walk->is_return) ||
	    (!walk->chain_at && !join_chain(walk)) || walk->chain_at + 1 >= chain->count)
		return false;
	walk->state.registers.values[walk->arch->pc] =
		op_chain_at(chain, ++walk->chain_at) & walk->arch->code_mask;
	walk->is_return = true;
	return true;
}

// Move to the caller. Gives OP_WHOLE, or why that cannot be done.
static enum op_cut step(struct walk *walk, const struct op_rule *rule)
{
	enum op_evaluation status = walk->chain_at ? OP_OUTSIDE_COPY : step_by_rule(walk, rule);
	if (status == OP_NOT_EVALUABLE || status == OP_BELOW_COPY)
		return status == OP_BELOW_COPY ? OP_CUT_RED_ZONE : OP_CUT_BAD_RULE;
	if (status == OP_EVALUATED || step_by_chain(walk, rule))
		return OP_WHOLE;
	if (walk->has_left_stack)
		return OP_CUT_OTHER_STACK;
	return walk->state.snapshot->stack_is_full ? OP_CUT_COPY_FULL : OP_CUT_NO_STACK;
}

// The entry code of ld.so, and of some programs, has no rule to say that it is outermost.
static bool is_entry_code(const struct walk *walk, const struct op_code *code, uint64_t address)
{
	uint64_t start, end;
	op_unwind_tables_entry(code->tables, &start, &end);
	if (!code->was_entered || code->offset < start || code->offset >= end)
		return false;
	// A function without rules may lie right behind it. Then a return address gives that away.
	uint64_t entry = address - (code->offset - start), word;
	uint64_t at = walk->state.registers.values[walk->arch->sp];
	for (int i = 0; i < ENTRY_SCAN_WORDS && op_snapshot_word(walk->state.snapshot, at, &word);
	     i++, at += walk->arch->word_size)
		if (word > entry && word <= address)
			return false;
	return true;
}

// arm64's ld.so has rules, which say that it is outermost only from its second instruction on.
static bool is_entry_point(const struct op_code *code)
{
	uint64_t start, end;
	if (!code->was_entered)
		return false;
	op_unwind_tables_entry(code->tables, &start, &end);
	return code->offset == start;
}

static const struct op_rule *rule_for(struct op_rule_cache *cache, const struct walk *walk,
				      const struct op_code *code)
{
	struct op_rule_key key = { code->image_serial, code->offset, OP_FROM_TABLES };
	const struct op_rule *rule = op_rule_cache_get(cache, walk->arch, code->tables, key);
	if (!rule || rule->kind != OP_RULE_MISSING || !walk->is_return)
		return rule;
	// A handler returns to its trampoline's start, and the rules of some begin only there.
	rule = op_rule_cache_get(
		cache, walk->arch, code->tables,
		(struct op_rule_key){ key.image_serial, key.offset + 1, OP_FROM_TABLES });
	return !rule || rule->kind == OP_RULE_SIGNAL ?
		       rule :
		       op_rule_cache_get(cache, walk->arch, code->tables, key);
}

// Where there is no rule, the code itself may show its frame.
static const struct op_rule *rule_from_code(struct op_rule_cache *cache, const struct walk *walk,
					    const struct op_code *code)
{
	return op_rule_cache_get(
		cache, walk->arch, code->tables,
		(struct op_rule_key){ code->image_serial, code->offset + walk->is_return,
				      walk->is_return ? OP_FROM_CODE_AFTER_CALL : OP_FROM_CODE });
}

static bool is_return_to_root(const struct op_code *code)
{
	const uint64_t call_size = 5, call_opcode = 0xe8;
	uint64_t start, end;
	op_unwind_tables_entry(code->tables, &start, &end);
	struct op_cursor call = op_ruleless_code_at(op_unwind_tables_ruleless(code->tables),
						    code->offset + 1 - call_size);
	return op_unwind_tables_bare_kind(code->tables, code->offset) == OP_BARE_OUTERMOST ||
	       (code->was_entered && code->offset - start < OP_MIN(end - start, 32) &&
		op_cursor_u8(&call) == call_opcode);
}

// musl calls main(), and a thread's function, from code that has no rules and no epilogue. If the
// next thing like a return address leads to the root, then no other caller can lie in between.
static bool step_to_root(struct walk *walk, const struct op_code_finder *finder)
{
	struct op_registers *registers = &walk->state.registers;
	uint64_t slot = registers->values[walk->arch->sp] + walk->arch->word_size, word;
	if (walk->arch != &op_arch_x86_64 || !walk->is_return || walk->chain_at)
		return false;
	for (int i = 0; i < ROOT_SCAN_SLOTS && op_snapshot_word(walk->state.snapshot, slot, &word);
	     i++, slot += CALL_ALIGNMENT) {
		struct op_code code;
		if (!finder->is_code(finder->context, word - 1))
			continue;
		if (!finder->find(finder->context, word - 1, &code) || !code.tables ||
		    !is_return_to_root(&code))
			return false;
		registers->values[walk->arch->pc] = word;
		registers->values[walk->arch->sp] = slot + walk->arch->word_size;
		return true;
	}
	return false;
}

// The callers are on a stack that only the kernel's chain reaches. A base that has no frame record
// hides its own caller. False when out of memory.
static bool step_off_base(struct walk *walk, const struct op_code_finder *finder,
			  const struct op_rule *rule, struct op_stack *stack)
{
	walk->has_left_stack = true;
	stack->cut = walk->is_return ? OP_CUT_OTHER_STACK : OP_CUT_SWITCHING;
	if (!walk->is_return || walk->arch != &op_arch_x86_64 ||
	    !step_by_chain(walk, &(struct op_rule){ .has_frame_record = true }))
		return true;
	stack->cut = OP_WHOLE;
	return rule->has_frame_record ||
	       op_live_frames_push(&stack->frames,
				   (struct op_live_frame){ .image = finder->skipped });
}

// Whether the rule leaves no caller to step to. Then *cut says how the stack ends.
static bool ends_walk(const struct walk *walk, const struct op_rule *rule, enum op_cut *cut)
{
	*cut = OP_WHOLE;
	if (rule->kind == OP_RULE_SWITCHING)
		*cut = OP_CUT_SWITCHING;
	else if (rule->kind == OP_RULE_MISSING ||
		 (rule->kind == OP_RULE_COROUTINE_START && !walk->is_return))
		*cut = OP_CUT_NO_RULE;
	return *cut != OP_WHOLE || rule->kind == OP_RULE_OUTERMOST ||
	       rule->kind == OP_RULE_COROUTINE_START ||
	       (rule->quirk == OP_ZERO_IN_CHILD && !walk->state.registers.values[0]);
}

static enum op_unwind_result end_with(struct op_stack *stack, enum op_cut cut)
{
	stack->cut = cut;
	return OP_UNWOUND;
}

// As step(), for JIT code. False when out of memory.
static bool step_by_frame(struct walk *walk, const struct op_code_finder *finder,
			  const struct op_code *code, struct op_stack *stack)
{
	const struct op_snapshot *snapshot = walk->state.snapshot;
	struct op_jit_judge judge = { finder->is_code, finder->context, code->jit_frames };
	struct op_live_frame doubt = { .image = finder->skipped };
	enum op_jit_step result =
		code->jit_frames == OP_JIT_UNKNOWN_FRAMES ? OP_JIT_STUCK : OP_JIT_OUTSIDE_COPY;
	if (!walk->chain_at)
		result = op_step_out_of_jit(&judge, snapshot, walk->is_return,
					    &walk->state.registers, &doubt.offset);
	stack->cut = result == OP_JIT_STUCK ? OP_CUT_ANONYMOUS : OP_WHOLE;
	if (result == OP_JIT_OUTSIDE_COPY &&
	    !step_by_chain(walk, &(struct op_rule){ .has_frame_record = true }))
		stack->cut = snapshot->stack_is_full ? OP_CUT_COPY_FULL : OP_CUT_NO_STACK;
	walk->is_return = true;
	return !doubt.offset || op_live_frames_push(&stack->frames, doubt);
}

static bool is_jit_code(struct op_rule_cache *cache, const struct walk *walk,
			const struct op_code *code)
{
	if (!code->jit_frames || !code->tables)
		return code->jit_frames && code->without_tables == OP_CUT_ANONYMOUS;
	const struct op_rule *rule = rule_for(cache, walk, code);
	return rule && rule->kind == OP_RULE_MISSING;
}

static enum op_unwind_result climb(struct op_rule_cache *cache, const struct op_code_finder *finder,
				   struct walk *walk, size_t most_frames, struct op_stack *stack)
{
	for (size_t steps = 0; steps < MOST_STEPS; steps++) {
		if (walk->may_skim && walk->is_return && !walk->chain_at)
			walk->has_skimmed |=
				op_skim(cache, finder, walk->state.snapshot, most_frames,
					&walk->state.registers, &stack->frames);
		if (stack->frames.count >= most_frames)
			return end_with(stack, OP_CUT_DEPTH);
		// A call may end its function, so look just before a return address.
		uint64_t address = walk->state.registers.values[walk->arch->pc] - walk->is_return;
		struct op_code code;
		if (!finder->find(finder->context, address, &code))
			return OP_UNWIND_NOT_READY;
		bool is_unmapped = !code.tables && code.without_tables == OP_CUT_UNMAPPED;
		if (is_unmapped && steps)
			return end_with(stack, OP_CUT_UNMAPPED);
		struct op_live_frame frame = { code.image, code.offset + walk->is_return,
					       walk->is_return };
		if (!op_live_frames_push(&stack->frames, frame))
			return OP_UNWIND_NO_MEMORY;
		if (is_jit_code(cache, walk, &code)) {
			if (!step_by_frame(walk, finder, &code, stack))
				return OP_UNWIND_NO_MEMORY;
			if (stack->cut != OP_WHOLE)
				return OP_UNWOUND;
			continue;
		}
		if (!code.tables)
			return end_with(stack, code.without_tables);
		if (op_unwind_tables_machine(code.tables) != walk->arch->elf_machine)
			return end_with(stack, OP_CUT_FOREIGN);

		const struct op_rule *rule = rule_for(cache, walk, &code);
		if (!rule)
			return OP_UNWIND_NO_MEMORY;
		if (!steps && is_entry_point(&code)) {
			// It has yet to run, so it did not call any kernel frames above it.
			stack->frames.count -= stack->frames.count > 1;
			return end_with(stack, OP_WHOLE);
		}
		if (rule->kind == OP_RULE_MISSING && is_entry_code(walk, &code, address))
			return end_with(stack, OP_WHOLE);
		if (rule->kind == OP_RULE_MISSING && !(rule = rule_from_code(cache, walk, &code)))
			return OP_UNWIND_NO_MEMORY;
		if (rule->kind == OP_RULE_MISSING && step_to_root(walk, finder))
			continue;
		// Nothing called a trampoline: a function returns to its first instruction.
		if (rule->kind == OP_RULE_SIGNAL || rule->kind == OP_RULE_COROUTINE_START)
			stack->frames.items[stack->frames.count - 1].is_return = false;
		enum op_cut cut;
		if (ends_walk(walk, rule, &cut))
			return end_with(stack, cut);
		// On the chain, a Go function that has no frame record hides its caller as a base
		// does.
		bool is_base = rule->kind == OP_RULE_STACK_BASE ||
			       (walk->chain_at && rule->quirk == OP_RECORD_AT_CALLS &&
				!rule->has_frame_record);
		if (is_base && !step_off_base(walk, finder, rule, stack))
			return OP_UNWIND_NO_MEMORY;
		cut = is_base ? stack->cut : step(walk, rule);
		if (cut != OP_WHOLE)
			return end_with(stack,
					stack->frames.count >= most_frames ? OP_CUT_DEPTH : cut);
	}
	return end_with(stack, OP_CUT_BAD_RULE);
}

// Whether the walk may have ended for want of a register that skimming passed over.
static bool missed_a_register(const struct walk *walk, enum op_cut cut)
{
	return walk->has_skimmed && (cut == OP_CUT_BAD_RULE ||
				     !op_register_is_known(&walk->state.registers, walk->arch->fp));
}

enum op_unwind_result op_unwind(struct op_rule_cache *cache, const struct op_code_finder *finder,
				const struct op_snapshot *snapshot, size_t most_frames,
				struct op_stack *stack)
{
	const size_t first = stack->frames.count;
	for (bool may_skim = true;; may_skim = false) {
		struct walk walk = { .cache = cache,
				     .arch = snapshot->arch,
				     .state = { .snapshot = snapshot,
						.registers = snapshot->registers },
				     .may_skim = may_skim };
		enum op_unwind_result result = climb(cache, finder, &walk, most_frames, stack);
		if (result != OP_UNWOUND || !missed_a_register(&walk, stack->cut))
			return result;
		stack->frames.count = first;
	}
}
