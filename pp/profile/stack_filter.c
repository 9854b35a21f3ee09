#include "pp/profile/stack_filter.h"

#include <fnmatch.h>

#include "pp/profile/emptiness.h"
#include "pp/profile/function_names.h"
#include "pp/profile/selection.h"

#define UNDER (1U << OP_TAG_UNDER)
#define NOT_UNDER (1U << OP_TAG_NOT_UNDER)
#define JUDGED 1U

struct filter {
	struct op_profile *profile;
	struct op_resolver *resolver;
	struct op_u32s tags; // By function: the tags with a term that it matches.
	struct op_u32s places;
};

static void filter_release(struct filter *filter)
{
	op_u32s_release(&filter->tags);
	op_u32s_release(&filter->places);
}

static bool names_function(const struct op_term *term, const struct op_strings *spellings)
{
	OP_VECTOR_FOR_EACH(spelling, &spellings->list)
		if (op_same_spelling(term->text, *spelling) ||
		    fnmatch(term->text, *spelling, 0) == 0)
			return true;
	return false;
}

static struct op_error *judge(struct filter *filter, uint32_t id)
{
	const struct op_function *function = op_function_at(filter->resolver, id);
	const struct op_image_info *image = &filter->profile->images.items[function->image].info;
	OP_SCOPED(op_strings) spellings = { 0 };
	OP_TRY_ALLOC(op_spell_function(function, &spellings));
	filter->tags.items[id] = JUDGED;
	for (enum op_tag tag = OP_TAG_UNDER; tag <= OP_TAG_NOT_UNDER; tag++) {
		OP_VECTOR_FOR_EACH(term, &filter->profile->query.spec->terms[tag]) {
			if (!names_function(term, &spellings) && !op_term_names_image(term, image))
				continue;
			term->has_matched = true;
			filter->tags.items[id] |= 1U << tag;
		}
	}
	return NULL;
}

static struct op_error *tags_of_stack(struct filter *filter, uint32_t node, unsigned int *ret)
{
	OP_TRY(op_resolve_stack(filter->resolver, node, &filter->places));
	OP_TRY_ALLOC(op_u32s_extend(&filter->tags, op_function_count(filter->resolver)));
	*ret = 0;
	OP_VECTOR_FOR_EACH(place, &filter->places) {
		uint32_t function = op_place_at(filter->resolver, *place)->function;
		if (!filter->tags.items[function])
			OP_TRY(judge(filter, function));
		*ret |= filter->tags.items[function];
	}
	return NULL;
}

static struct op_error *list_misses(const struct filter *filter, struct op_buffer *out)
{
	for (enum op_tag tag = OP_TAG_UNDER; tag <= OP_TAG_NOT_UNDER; tag++) {
		OP_VECTOR_FOR_EACH(term, &filter->profile->query.spec->terms[tag]) {
			if (term->has_matched)
				continue;
			op_buffer_printf(out, "%s%s%s matches nothing on any stack. ",
					 out->size ? " " : "", op_tag_prefix(tag), term->text);
			OP_TRY(op_list_nearest_functions(filter->resolver, term->text, out));
			op_buffer_printf(out, " Only opreport --inline sees inlined functions.");
		}
	}
	return NULL;
}

struct op_error *op_filter_stacks(struct op_profile *profile, struct op_resolver *resolver,
				  const struct op_notices *notices)
{
	OP_SCOPED(filter) filter = { .profile = profile, .resolver = resolver };
	unsigned int needed = profile->query.spec->terms[OP_TAG_UNDER].count ? UNDER : 0;
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		unsigned int tags;
		OP_TRY(tags_of_stack(&filter, group->key.stack, &tags));
		if ((tags & (UNDER | NOT_UNDER)) != needed)
			group->amount.count = 0;
	}
	op_groups_compact(&profile->groups);

	OP_SCOPED(op_buffer) misses = { 0 };
	OP_TRY(list_misses(&filter, &misses));
	if (!profile->groups.count)
		return op_error_advise(op_error_new(ESRCH, OP_TOO_STRICT), "%s",
				       misses.size ? op_buffer_text(&misses) :
						     "not-under: drops every stack that is left.");
	if (misses.size)
		op_notify(notices, "warning: %s", op_buffer_text(&misses));
	return NULL;
}
