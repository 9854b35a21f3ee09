#include "daemon/unwind/draft.h"

#include "daemon/unwind/epilogue.h"

#define ARM64_LINK_REGISTER 30
// Where the registers begin in the kernel's struct rt_sigframe, from the trampoline's sp.
#define ARM64_SIGNAL_REGISTERS 312
#define X86_64_SIGNAL_REGISTERS 40

static void add(struct op_rule_draft *draft, unsigned int target, struct op_recipe recipe)
{
	recipe.target = target;
	draft->recipes[draft->rule.recipe_count++] = recipe;
}

static struct op_recipe stored_at(int64_t from_cfa)
{
	return (struct op_recipe){ .kind = OP_STORED_AT_CFA, .value = (int32_t)from_cfa };
}

static struct op_recipe register_plus(unsigned int base, int64_t offset)
{
	return (struct op_recipe){ .kind = OP_REGISTER_PLUS,
				   .base = base,
				   .value = (int32_t)offset };
}

// A frame that has grown by `size` since the call, and has left the return address alone.
static void draft_call(const struct op_arch *arch, int64_t size, struct op_rule_draft *draft)
{
	draft->rule.kind = OP_RULE_CALL;
	draft->rule.cfa = register_plus(arch->sp, size + (arch->set_by_call ? 0 : arch->word_size));
	add(draft, arch->pc,
	    arch->set_by_call ? register_plus(ARM64_LINK_REGISTER, 0) :
				stored_at(-arch->word_size));
}

static int64_t signal_slot(const struct op_arch *arch, int number)
{
	// The kernel's order is r8 to r15, di, si, bp, bx, dx, ax, cx, sp, ip.
	static const uint8_t slots[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };
	return arch == &op_arch_arm64 ? ARM64_SIGNAL_REGISTERS + 8 * number :
					X86_64_SIGNAL_REGISTERS + 8 * slots[number];
}

static void draft_signal(const struct op_arch *arch, struct op_rule_draft *draft)
{
	draft->rule = (struct op_rule){ .kind = OP_RULE_SIGNAL, .cfa = register_plus(arch->sp, 0) };
	add(draft, arch->pc, stored_at(signal_slot(arch, arch->pc)));
	for (int number = 0; number < arch->pc; number++)
		add(draft, number, stored_at(signal_slot(arch, number)));
}

static void draft_bare(const struct op_arch *arch, enum op_bare_kind kind,
		       struct op_rule_draft *draft)
{
	if (kind == OP_BARE_FRAMELESS || kind == OP_BARE_CLONED)
		draft_call(arch, 0, draft);
	else if (kind == OP_BARE_SIGRETURN)
		draft_signal(arch, draft);
	else if (kind == OP_BARE_OUTERMOST)
		draft->rule.kind = OP_RULE_OUTERMOST;
	else if (kind == OP_BARE_BEFORE_CONTEXT)
		draft->rule.kind = OP_RULE_COROUTINE_START;
	else if (kind == OP_BARE_SWITCHING)
		draft->rule.kind = OP_RULE_SWITCHING;
	draft->rule.quirk = kind == OP_BARE_CLONED ? OP_ZERO_IN_CHILD : OP_NO_QUIRK;
}

static void draft_go(const struct op_arch *arch, struct op_go_frame frame,
		     struct op_rule_draft *draft)
{
	struct op_rule *rule = &draft->rule;
	rule->has_frame_record = frame.size && arch == &op_arch_x86_64;
	rule->quirk = OP_RECORD_AT_CALLS;
	if (frame.kind == OP_GO_ROOT) {
		rule->kind = OP_RULE_OUTERMOST;
	} else if (frame.kind == OP_GO_SIGRETURN && arch == &op_arch_x86_64) {
		draft_signal(arch, draft);
	} else if (frame.kind == OP_GO_SWITCHES) {
		rule->kind = OP_RULE_STACK_BASE;
	} else if (frame.kind == OP_GO_INJECTED && arch->set_by_call) {
		// The handler has also pushed the link register, which the table does not tell.
		rule->kind = OP_RULE_MISSING;
	} else {
		draft_call(arch, frame.size, draft);
		if (arch->set_by_call && frame.size)
			draft->recipes[0] = (struct op_recipe){ .target = arch->pc,
								.kind = OP_STORED_AT_CFA,
								.value = -(int32_t)frame.size };
		if (rule->has_frame_record)
			add(draft, arch->fp, stored_at(-2 * (int64_t)arch->word_size));
		rule->quirk = frame.kind == OP_GO_INJECTED ? OP_INTERRUPTS : rule->quirk;
	}
}

static void draft_layout(const struct op_arch *arch, const struct op_frame_layout *layout,
			 struct op_rule_draft *draft)
{
	static const uint8_t dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	const struct op_place cfa = layout->cfa;
	draft_call(arch, 0, draft);
	draft->rule.cfa = register_plus(cfa.base == OP_FROM_SP ? arch->sp : arch->fp, cfa.offset);
	for (unsigned int i = 0; i < OP_X86_REGISTERS; i++) {
		unsigned int number = arch == &op_arch_x86_64 && i < OP_COUNT(dwarf_numbers) ?
					      dwarf_numbers[i] :
					      i;
		struct op_place slot = layout->slots[i];
		if (!(layout->restored >> i & 1) || number == arch->sp)
			continue;
		add(draft, number,
		    slot.base == cfa.base ? stored_at(slot.offset - cfa.offset) :
					    (struct op_recipe){ .kind = OP_UNRECOVERABLE });
		if (number == arch->fp)
			draft->rule.has_frame_record = cfa.base == OP_FROM_FP &&
						       slot.base == OP_FROM_FP && !slot.offset &&
						       cfa.offset == 2 * (int64_t)arch->word_size;
	}
}

bool op_draft_rule(const struct op_arch *arch, const struct op_unwind_tables *tables,
		   struct op_rule_key key, struct op_rule_draft *draft)
{
	struct op_frame_layout layout;
	struct op_go_frame go;
	if (key.origin != OP_FROM_TABLES) {
		if (op_read_to_epilogue(op_unwind_tables_ruleless(tables), arch, key.offset,
					key.origin == OP_FROM_CODE_AFTER_CALL, &layout))
			draft_layout(arch, &layout, draft);
		return true;
	}
	if (op_unwind_tables_go_frame(tables, key.offset, &go)) {
		draft_go(arch, go, draft);
		return true;
	}
	enum op_bare_kind kind = op_unwind_tables_bare_kind(tables, key.offset);
	draft_bare(arch, kind, draft);
	return kind >= OP_BARE_CLONED;
}
