#include "utils/start/work/focus.h"

#define MOST_STACKS 2000000

void op_focus_release(struct op_focus *focus)
{
	op_sources_release(&focus->sources);
	op_annotation_release(&focus->annotation);
	op_shown_event_release(&focus->event);
	op_subject_release(&focus->subject);
	op_strings_release(&focus->words);
}

// Steps out to the innermost frame that is in the function, or else to a root.
static struct op_error *climb_to(const struct op_subject *subject, uint64_t key,
				 struct op_u64s *keys, uint32_t *node)
{
	for (; !op_is_root(*node);
	     *node = op_node_at(&subject->profile.stacks.nodes, *node).parent) {
		uint32_t place;
		OP_TRY(op_resolve(subject->resolver, *node, &place));
		uint32_t function = op_place_at(subject->resolver, place)->function;
		OP_TRY_ALLOC(op_u64s_extend(keys, function + 1));
		if (!keys->items[function])
			OP_TRY(op_key_of_function(subject, function, &keys->items[function]));
		if (keys->items[function] == key)
			break;
	}
	return NULL;
}

// Each sample is moved up to where the function was then, and the others are dropped.
static struct op_error *narrow(struct op_focus *focus, uint64_t key)
{
	struct op_profile *profile = &focus->subject.profile;
	struct op_sheet_facts *facts = &focus->event.facts;
	OP_SCOPED(op_u64s) keys = { 0 };
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t leaf = group->key.stack;
		if (group->column == focus->event.column)
			OP_TRY(climb_to(&focus->subject, key, &keys, &group->key.stack));
		if (group->column != focus->event.column || op_is_root(group->key.stack))
			group->amount.count = 0;
		group->column = group->key.stack == leaf ? OP_FOCUS_OWN : OP_FOCUS_CALLS;
		*(group->column == OP_FOCUS_OWN ? &facts->own : &facts->calls) +=
			group->amount.count;
	}
	op_groups_compact(&profile->groups);
	struct op_column column = profile->columns.items[focus->event.column];
	profile->columns.count = 0;
	for (size_t i = 0; i < OP_FOCUS_COLUMNS; i++)
		OP_TRY_ALLOC(op_columns_push(&profile->columns, column));
	return profile->groups.count ? NULL : op_explain_missing_function();
}

struct op_error *op_focus_open(struct op_focus *focus, const struct op_question *question,
			       const struct op_notices *notices)
{
	struct op_subject *subject = &focus->subject;
	struct op_subject_request request = { .options = &question->options,
					      .query = { .grouping = OP_BY_EVENT | OP_BY_CALLERS,
							 .image_rule = OP_MATCH_ANY_FRAME,
							 .split = OP_SPLIT_COLUMNS,
							 .most_stacks = MOST_STACKS },
					      .naming.splits_compilations = true,
					      .naming.inlining = question->credits_calls ?
									 OP_INLINED_AT_CALL :
									 OP_INLINED_IN_PLACE,
					      .omits_caveats = true };
	OP_TRY(op_question_words(question, &focus->words));
	OP_TRY(op_subject_open(subject, &request, &focus->words, notices));
	if (strcmp(subject->profile.circumstances.newest.source, OP_FOLDED_SOURCE) == 0)
		return op_error_advise(op_error_new(ENODATA, "folded stacks hold no code"),
				       "Record with operf, or import perf.data.");
	OP_TRY(op_choose_event(&focus->event, question, &subject->profile));
	OP_TRY(narrow(focus, question->function));
	focus->sources = (struct op_sources){ .places = question->places,
					      .root = subject->profile.query.root,
					      .notices = notices };
	return op_annotation_make(&focus->annotation, &subject->profile, subject->resolver,
				  notices);
}
