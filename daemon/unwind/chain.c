#include "daemon/unwind/chain.h"

enum link {
	LEADS_TO_CALLER, // As far as anything tells.
	SKIPS_CALLER,
	LEADS_ASTRAY,
	IS_OUTERMOST,
};

static bool saves_frame_pointer(const struct op_rule_cache *cache, const struct op_arch *arch,
				const struct op_rule *rule)
{
	for (size_t i = 1; i < rule->recipe_count; i++)
		if (cache->recipes.items[rule->first_recipe + i].target == arch->fp)
			return true;
	return false;
}

static enum link link_by_rule(const struct op_rule_cache *cache, const struct op_arch *arch,
			      const struct op_rule *rule)
{
	if (rule->kind == OP_RULE_OUTERMOST)
		return IS_OUTERMOST;
	if (rule->kind == OP_RULE_SWITCHING)
		return LEADS_ASTRAY;
	if (rule->kind != OP_RULE_CALL)
		return rule->kind == OP_RULE_SIGNAL ? SKIPS_CALLER : LEADS_TO_CALLER;
	// On arm64, gcc bases rules on sp even where it keeps a frame record.
	if (arch == &op_arch_arm64)
		return saves_frame_pointer(cache, arch, rule) ? LEADS_TO_CALLER : SKIPS_CALLER;
	if (rule->cfa.kind != OP_REGISTER_PLUS || rule->cfa.base != arch->sp)
		return LEADS_TO_CALLER;
	// A function that saves the register, and makes no frame of it, keeps data in it. That is
	// not yet so just after `push %rbp`, and no longer at the `ret`.
	return saves_frame_pointer(cache, arch, rule) && rule->cfa.value > 2 * arch->word_size ?
		       LEADS_ASTRAY :
		       SKIPS_CALLER;
}

// False when out of memory.
static bool examine(struct op_rule_cache *cache, const struct op_code *code, enum link *ret)
{
	const struct op_arch *arch =
		code->tables ? op_arch_of(op_unwind_tables_machine(code->tables)) : NULL;
	*ret = LEADS_TO_CALLER;
	if (!arch || op_unwind_tables_are_of_go(code->tables))
		return true;
	const struct op_rule *rule = op_rule_cache_get(
		cache, arch, code->tables,
		(struct op_rule_key){ code->image_serial, code->offset, OP_FROM_TABLES });
	if (rule)
		*ret = link_by_rule(cache, arch, rule);
	return rule;
}

enum op_unwind_result op_follow_chain(struct op_rule_cache *cache,
				      const struct op_code_finder *finder,
				      const struct op_chain *chain, const uint64_t *sampled,
				      struct op_image *skipped, struct op_stack *stack)
{
	enum link link = LEADS_TO_CALLER;
	size_t count = sampled ? OP_MAX(chain->count, 1) : chain->count;
	for (size_t i = 0; i < count && link != IS_OUTERMOST && link != LEADS_ASTRAY; i++) {
		bool is_return = i, is_sampled = !i && sampled;
		uint64_t address = is_sampled ? *sampled : op_chain_at(chain, i);
		struct op_code code;
		if (!finder->find(finder->context, address - is_return, &code))
			return OP_UNWIND_NOT_READY;
		// The kernel follows whatever the register holds, and reads data as addresses.
		if (!is_sampled && !code.tables && code.without_tables == OP_CUT_UNMAPPED)
			break;
		struct op_live_frame gap = { .image = skipped };
		struct op_live_frame frame = { code.image, code.offset + is_return, is_return };
		if ((link == SKIPS_CALLER && !op_live_frames_push(&stack->frames, gap)) ||
		    !op_live_frames_push(&stack->frames, frame) || !examine(cache, &code, &link))
			return OP_UNWIND_NO_MEMORY;
	}
	stack->cut = link == IS_OUTERMOST ? OP_WHOLE : OP_CUT_CHAIN_END;
	return OP_UNWOUND;
}
