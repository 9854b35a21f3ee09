#include "pp/profile/name_filter.h"

#include "pp/profile/function_names.h"

static bool add_names(struct op_name_filter *filter, const struct op_strings *names, bool excludes)
{
	OP_VECTOR_FOR_EACH(name, &names->list)
		if (!op_typed_names_push(
			    &filter->names,
			    (struct op_typed_name){ .text = *name, .excludes = excludes }))
			return false;
	return true;
}

struct op_error *op_name_filter_init(struct op_name_filter *filter, struct op_resolver *resolver,
				     const struct op_strings *included,
				     const struct op_strings *excluded)
{
	filter->resolver = resolver;
	filter->has_inclusions = included->list.count;
	OP_TRY_ALLOC(add_names(filter, included, false) && add_names(filter, excluded, true));
	return NULL;
}

void op_name_filter_release(struct op_name_filter *filter)
{
	op_typed_names_release(&filter->names);
	op_u32s_release(&filter->verdicts);
}

struct op_error *op_judge_function(struct op_name_filter *filter, uint32_t function,
				   enum op_verdict *ret)
{
	*ret = OP_KEPT;
	if (!filter->names.count)
		return NULL;
	OP_TRY_ALLOC(op_u32s_extend(&filter->verdicts, function + 1));
	if (filter->verdicts.items[function]) {
		*ret = filter->verdicts.items[function];
		return NULL;
	}
	OP_SCOPED(op_strings) spellings = { 0 };
	OP_TRY_ALLOC(op_spell_function(op_function_at(filter->resolver, function), &spellings));
	bool is_included = !filter->has_inclusions, is_excluded = false;
	OP_VECTOR_FOR_EACH(name, &filter->names)
		OP_VECTOR_FOR_EACH(spelling, &spellings.list)
			if (op_same_spelling(name->text, *spelling))
				*(name->excludes ? &is_excluded : &is_included) =
					name->has_matched = true;
	*ret = is_excluded ? OP_EXCLUDED : is_included ? OP_KEPT : OP_NOT_INCLUDED;
	filter->verdicts.items[function] = *ret;
	filter->has_kept |= *ret == OP_KEPT;
	return NULL;
}

struct op_error *op_filter_samples(struct op_name_filter *filter, struct op_profile *profile)
{
	if (!filter->names.count)
		return NULL;
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t place;
		enum op_verdict verdict;
		OP_TRY(op_resolve(filter->resolver, group->key.stack, &place));
		OP_TRY(op_judge_function(filter, op_place_at(filter->resolver, place)->function,
					 &verdict));
		if (verdict != OP_KEPT)
			group->amount.count = 0;
	}
	op_groups_compact(&profile->groups);
	return NULL;
}

void op_name_filter_add_matches(struct op_name_filter *filter, const struct op_name_filter *other)
{
	filter->has_kept |= other->has_kept;
	for (size_t i = 0; i < filter->names.count; i++)
		filter->names.items[i].has_matched |= other->names.items[i].has_matched;
}

static struct op_error *explain_miss(const struct op_name_filter *filter, const char *typed)
{
	OP_SCOPED(op_buffer) nearest = { 0 };
	OP_TRY(op_list_nearest_functions(filter->resolver, typed, &nearest));
	return op_error_advise(op_error_new(ENOENT, "no sampled symbol is named %s", typed),
			       "%s %s", op_buffer_text(&nearest),
			       strpbrk(typed, "*?") && !strchr(typed, '(') ?
				       "-i and -e take no globs; under: does." :
				       "A function that only calls others, or was inlined, is seen "
				       "by opreport --inclusive --inline.");
}

struct op_error *op_name_filter_check(const struct op_name_filter *filter,
				      const struct op_notices *notices)
{
	OP_AUTO(op_error) *fatal = NULL;
	OP_VECTOR_FOR_EACH(name, &filter->names) {
		struct op_error *miss = name->has_matched ? NULL : explain_miss(filter, name->text);
		if (!fatal && !filter->has_kept && !name->excludes)
			fatal = miss;
		else
			op_notify_error(notices, miss);
	}
	if (fatal || filter->has_kept || !filter->names.count)
		return OP_TAKE(fatal);
	return op_error_advise(op_error_new(ENOENT, "--exclude-symbols leaves no sampled symbol"),
			       "Exclude fewer.");
}
