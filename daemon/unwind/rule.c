#include "daemon/unwind/rule.h"

#include <dwarf.h>

#include "daemon/unwind/draft.h"

#define MOST_ADDRESSES 390000
#define OFFSET_BITS 40
#define ORIGIN_BITS 2
#define BLOCK 256
// How far from the address that was asked for a row is entered in the cache.
#define ROW_REACH (4 * BLOCK)
#define ARM64_PLT_PUSH 16

struct translator {
	struct op_rule_cache *cache;
	Dwarf_Frame *frame;
	bool failed;
};

void op_rule_cache_release(struct op_rule_cache *cache)
{
	op_rule_runs_release(&cache->by_block);
	op_id_map_release(&cache->by_address);
	op_id_map_release(&cache->by_contents);
	op_id_map_release(&cache->image_numbers);
	op_rules_release(&cache->rules);
	op_recipes_release(&cache->recipes);
	op_operations_release(&cache->operations);
}

static bool fits(uint64_t offset)
{
	return (int64_t)offset == (int32_t)offset;
}

static struct op_recipe register_plus(uint64_t base, uint64_t offset)
{
	if (base >= OP_REGISTERS || !fits(offset))
		return (struct op_recipe){ .kind = OP_UNRECOVERABLE };
	return (struct op_recipe){ .kind = OP_REGISTER_PLUS,
				   .base = base,
				   .value = (int32_t)offset };
}

static struct op_recipe expression(struct translator *translator, enum op_recipe_kind kind,
				   const Dwarf_Op *ops, size_t count)
{
	struct op_operations *operations = &translator->cache->operations;
	if (count > UINT8_MAX)
		return (struct op_recipe){ .kind = OP_UNRECOVERABLE };
	struct op_recipe recipe = { .kind = kind,
				    .length = count,
				    .value = (int32_t)operations->count };
	for (const Dwarf_Op *op = ops; op < ops + count; op++)
		translator->failed |= !op_operations_push(
			operations, (struct op_operation){ op->atom, op->number, op->number2 });
	return recipe;
}

static struct op_recipe translate_cfa(struct translator *translator)
{
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_cfa(translator->frame, &ops, &count) || !count)
		return (struct op_recipe){ .kind = OP_UNRECOVERABLE };
	if (count == 1 && ops[0].atom == DW_OP_bregx)
		return register_plus(ops[0].number, ops[0].number2);
	return expression(translator, OP_IS_EXPRESSION, ops, count);
}

enum register_rule {
	HAS_RECIPE,
	SAME_VALUE,
	UNDEFINED,
	IS_CFA,
};

static enum register_rule translate_register(struct translator *translator, int number,
					     struct op_recipe *ret)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	*ret = (struct op_recipe){ .kind = OP_UNRECOVERABLE };
	if (dwarf_frame_register(translator->frame, number, room, &ops, &count))
		return HAS_RECIPE;
	if (!count)
		return ops ? UNDEFINED : SAME_VALUE;

	bool is_value = ops[count - 1].atom == DW_OP_stack_value;
	count -= is_value;
	bool from_cfa = count && ops[0].atom == DW_OP_call_frame_cfa;
	if (count == 1 && ops[0].atom == DW_OP_regx)
		*ret = register_plus(ops[0].number, 0);
	else if (count == 1 && from_cfa && !is_value)
		*ret = (struct op_recipe){ .kind = OP_STORED_AT_CFA };
	else if (count == 2 && from_cfa && !is_value && ops[1].atom == DW_OP_plus_uconst &&
		 fits(ops[1].number))
		*ret = (struct op_recipe){ .kind = OP_STORED_AT_CFA,
					   .value = (int32_t)ops[1].number };
	else if (count == 1 && from_cfa)
		return IS_CFA;
	else
		*ret = expression(translator, is_value ? OP_IS_EXPRESSION : OP_STORED_AT_EXPRESSION,
				  ops, count);
	return HAS_RECIPE;
}

static void add_recipe(struct translator *translator, struct op_rule *rule, unsigned int target,
		       struct op_recipe recipe)
{
	recipe.target = target;
	translator->failed |= !op_recipes_push(&translator->cache->recipes, recipe);
	rule->recipe_count++;
}

static bool is_stored_at(const struct op_rule *rule, struct op_recipe recipe, int64_t past_base)
{
	return recipe.kind == OP_STORED_AT_CFA &&
	       (int64_t)rule->cfa.value + recipe.value == past_base;
}

// The rules of longjmp() and setcontext() describe the place to be resumed, as if it had called.
static bool resumes_elsewhere(struct translator *translator, const struct op_arch *arch,
			      const struct op_rule *rule)
{
	struct op_recipe sp;
	return rule->cfa.kind == OP_REGISTER_PLUS && rule->cfa.base != arch->sp &&
	       !rule->cfa.value && translate_register(translator, arch->sp, &sp) == HAS_RECIPE;
}

static struct op_rule translate(struct translator *translator, const struct op_arch *arch)
{
	bool is_signal;
	int return_column = dwarf_frame_info(translator->frame, NULL, NULL, &is_signal);
	struct op_recipe pc;
	enum register_rule found = translate_register(translator, return_column, &pc);
	if (found == UNDEFINED)
		return (struct op_rule){ .kind = OP_RULE_OUTERMOST };
	if (found == SAME_VALUE && return_column != arch->pc) // It is still in the link register.
		pc = register_plus(return_column, 0);

	struct op_rule rule = {
		.kind = is_signal ? OP_RULE_SIGNAL : OP_RULE_CALL,
		.cfa = translate_cfa(translator),
		.first_recipe = translator->cache->recipes.count,
	};
	if (!is_signal && resumes_elsewhere(translator, arch, &rule))
		return (struct op_rule){ .kind = OP_RULE_SWITCHING };
	add_recipe(translator, &rule, arch->pc, pc);
	// Only glibc's _dl_runtime_resolve has it above the CFA: it leaves out what the PLT pushed.
	if (arch == &op_arch_arm64 && !is_signal && pc.kind == OP_STORED_AT_CFA && pc.value == 8 &&
	    rule.cfa.kind == OP_REGISTER_PLUS)
		add_recipe(translator, &rule, arch->sp,
			   register_plus(rule.cfa.base, (int64_t)rule.cfa.value + ARM64_PLT_PUSH));
	for (int number = 0; number < arch->pc; number++) {
		if (!is_signal && (arch->set_by_call >> number & 1))
			continue;
		// "Undefined" is also what libdw 0.188 answers for an rbx that the tables never
		// mention, so it counts as unchanged.
		struct op_recipe recipe;
		found = translate_register(translator, number, &recipe);
		if (found == HAS_RECIPE || (found == IS_CFA && number != arch->sp))
			add_recipe(translator, &rule, number, recipe);
		if (number == arch->fp && !is_signal && rule.cfa.kind == OP_REGISTER_PLUS &&
		    rule.cfa.base == arch->fp)
			rule.has_frame_record = is_stored_at(&rule, recipe, 0) &&
						is_stored_at(&rule, pc, arch->word_size);
	}
	return rule;
}

static struct op_rule adopt(struct translator *translator, const struct op_rule_draft *draft)
{
	struct op_rule rule = draft->rule;
	rule.first_recipe = translator->cache->recipes.count;
	rule.recipe_count = 0;
	for (size_t i = 0; i < draft->rule.recipe_count; i++)
		add_recipe(translator, &rule, draft->recipes[i].target, draft->recipes[i]);
	return rule;
}

static void find_slots(const struct op_rule_cache *cache, const struct op_arch *arch,
		       struct op_rule *rule)
{
	rule->is_plain = rule->kind == OP_RULE_CALL &&
			 (rule->quirk == OP_NO_QUIRK || rule->quirk == OP_RECORD_AT_CALLS) &&
			 rule->cfa.kind == OP_REGISTER_PLUS &&
			 (rule->cfa.base == arch->sp || rule->cfa.base == arch->fp);
	for (size_t i = 0; i < rule->recipe_count; i++) {
		const struct op_recipe *recipe = &cache->recipes.items[rule->first_recipe + i];
		if (i && recipe->target != arch->fp && recipe->target != arch->sp)
			continue;
		rule->is_plain &= recipe->kind == OP_STORED_AT_CFA && recipe->value &&
				  recipe->target != arch->sp;
		*(i ? &rule->fp_slot : &rule->pc_slot) = recipe->value;
	}
}

// The rule's recipes are the last in the cache. They are taken back if an equal rule is there.
static bool share_rule(struct op_rule_cache *cache, struct op_rule rule, uint32_t *ret)
{
	size_t size = rule.recipe_count * sizeof(struct op_recipe);
	const struct op_recipe *recipes =
		size ? cache->recipes.items + rule.first_recipe : &rule.cfa;
	uint32_t *known = op_id_map_insert(
		&cache->by_contents,
		op_hash_pair(op_hash_bytes(recipes, size) +
				     (rule.kind | rule.quirk << 8 | rule.has_frame_record << 16),
			     op_hash_bytes(&rule.cfa, sizeof(rule.cfa))));
	if (!known)
		return false;
	const struct op_rule *other = *known ? &cache->rules.items[*known - 1] : NULL;
	if (other && other->kind == rule.kind && other->quirk == rule.quirk &&
	    other->has_frame_record == rule.has_frame_record &&
	    other->recipe_count == rule.recipe_count &&
	    memcmp(&other->cfa, &rule.cfa, sizeof(rule.cfa)) == 0 &&
	    (!size || memcmp(cache->recipes.items + other->first_recipe, recipes, size) == 0))
		cache->recipes.count -= rule.recipe_count;
	else if (op_rules_push(&cache->rules, rule))
		*known = cache->rules.count;
	else
		return false;
	*ret = *known;
	return true;
}

// *row becomes the offsets at which the rule holds.
static bool add_rule(struct op_rule_cache *cache, const struct op_arch *arch,
		     const struct op_unwind_tables *tables, struct op_rule_key key,
		     struct op_extent *row, uint32_t *ret)
{
	struct op_rule_draft draft = { 0 };
	bool is_sure = op_draft_rule(arch, tables, key, &draft);
	OP_AUTO_FREE Dwarf_Frame *frame =
		is_sure ? NULL : op_unwind_tables_find(tables, key.offset);
	struct translator translator = { .cache = cache, .frame = frame };
	struct op_rule rule = frame ? translate(&translator, arch) : adopt(&translator, &draft);
	*row = frame ? op_unwind_tables_row(tables, key.offset, frame) : (struct op_extent){ 0 };
	if (translator.failed)
		return false;
	find_slots(cache, arch, &rule);
	return share_rule(cache, rule, ret);
}

static uint64_t owner_of(uint32_t image_number, enum op_rule_origin origin)
{
	return ((uint64_t)image_number << ORIGIN_BITS | origin) << OFFSET_BITS;
}

static const struct op_rule *find(const struct op_rule_cache *cache, uint64_t address)
{
	const struct op_rule_run *run = op_rule_runs_find(&cache->by_block, address / BLOCK);
	if (run && address % BLOCK >= run->first && address % BLOCK <= run->last)
		return &cache->rules.items[run->rule - 1];
	const uint32_t *rule = op_id_map_find(&cache->by_address, address);
	return rule ? &cache->rules.items[*rule - 1] : NULL;
}

static bool add_runs(struct op_rule_cache *cache, uint64_t start, uint64_t end, uint32_t rule)
{
	for (uint64_t at = start; at < end && rule <= UINT16_MAX; at = (at | (BLOCK - 1)) + 1) {
		struct op_rule_run added = { rule, at % BLOCK,
					     OP_MIN(end - 1, at | (BLOCK - 1)) % BLOCK };
		struct op_rule_run *run = op_rule_runs_insert(&cache->by_block, at / BLOCK);
		if (!run)
			return false;
		if (!run->rule || added.last - added.first > run->last - run->first)
			*run = added;
	}
	return true;
}

const struct op_rule *op_rule_cache_get(struct op_rule_cache *cache, const struct op_arch *arch,
					const struct op_unwind_tables *tables,
					struct op_rule_key key)
{
	static const struct op_rule missing = { .kind = OP_RULE_MISSING };
	if ((key.offset + ROW_REACH) >> OFFSET_BITS || key.offset >> OFFSET_BITS)
		return &missing;
	if (cache->by_address.count + cache->by_block.count >= MOST_ADDRESSES ||
	    cache->operations.count >= MOST_ADDRESSES)
		op_rule_cache_release(cache);
	uint32_t *image = op_id_map_insert(&cache->image_numbers, key.image_serial);
	if (!image)
		return NULL;
	*image = *image ? *image : cache->image_numbers.count;
	const uint64_t owner = owner_of(*image, key.origin), offset = key.offset;
	const struct op_rule *known = find(cache, owner + offset);
	if (known)
		return known;

	struct op_extent row;
	uint32_t rule;
	pthread_mutex_lock(op_unwind_tables_lock(tables));
	bool is_added = add_rule(cache, arch, tables, key, &row, &rule);
	pthread_mutex_unlock(op_unwind_tables_lock(tables));
	if (!is_added ||
	    !add_runs(cache, owner + OP_MAX(row.offset, offset - OP_MIN(offset, ROW_REACH)),
		      owner + OP_MIN(row.offset + row.size, offset + ROW_REACH), rule) ||
	    (!find(cache, owner + offset) &&
	     !op_id_map_put(&cache->by_address, owner + offset, rule)))
		return NULL;
	return &cache->rules.items[rule - 1];
}

uint32_t op_rule_cache_number(const struct op_rule_cache *cache, uint64_t image_serial)
{
	const uint32_t *number = op_id_map_find(&cache->image_numbers, image_serial);
	return number ? *number : 0;
}

const struct op_rule *op_rule_cache_peek(const struct op_rule_cache *cache, uint32_t image_number,
					 uint64_t offset)
{
	return offset >> OFFSET_BITS ? NULL :
				       find(cache, owner_of(image_number, OP_FROM_TABLES) + offset);
}
