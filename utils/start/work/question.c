#include "utils/start/work/question.h"

#include <inttypes.h>

#include "libop/quantity.h"
#include "pp/profile/images.h"

static bool add_bound(struct op_strings *words, const char *tag, uint64_t wall)
{
	return op_strings_printf(words, "%s@%" PRIu64 ".%09" PRIu64, tag, wall / OP_SECOND,
				 wall % OP_SECOND);
}

struct op_error *op_question_words(const struct op_question *question, struct op_strings *ret)
{
	OP_VECTOR_FOR_EACH(word, &question->words->list)
		OP_TRY_ALLOC(op_strings_add(ret, *word));
	if (strcmp(question->event, OP_OFF_CPU_NAME) == 0)
		OP_TRY_ALLOC(op_strings_add(ret, "event:" OP_OFF_CPU_NAME));
	if (op_period_length(question->wall))
		OP_TRY_ALLOC(add_bound(ret, "since:", question->wall.start) &&
			     add_bound(ret, "until:", question->wall.end));
	else if (question->recent)
		OP_TRY_ALLOC(op_strings_printf(ret, "since:%s",
					       op_exact_duration_text(question->recent).text));
	return NULL;
}

// A default count is left out, as it differs from one time to the next.
static void name_event(const struct op_event *event, struct op_buffer *out)
{
	out->size = 0;
	op_buffer_printf(out, "%s", event->name);
	if (event->kind == OP_EVENT_OFF_CPU)
		return;
	if (!event->count_is_default && event->count)
		op_buffer_printf(out, ":%" PRIu64, event->count);
	if (*event->mask_name)
		op_buffer_printf(out, " mask %s", event->mask_name);
	else if (event->unit_mask)
		op_buffer_printf(out, " mask 0x%" PRIx64, event->unit_mask);
	if (event->kernel != event->user)
		op_buffer_printf(out, " (%s)", event->user ? "user" : "kernel");
}

// The first of those that were recorded last, so that the last seconds and the whole agree.
static size_t usual_column(const struct op_profile *profile)
{
	const struct op_events *newest = &profile->circumstances.newest.events;
	for (size_t i = 0; i < newest->count; i++)
		for (size_t column = 0; column < profile->columns.count; column++)
			if (op_event_same(&op_column_event(profile, column)->event,
					  &newest->items[i]))
				return column;
	return 0;
}

static void gather_facts(struct op_shown_event *shown, const struct op_profile *profile)
{
	struct op_sheet_facts *facts = &shown->facts;
	*facts = (struct op_sheet_facts){ .event = op_buffer_text(&shown->name),
					  .next_event = op_buffer_text(&shown->next_name),
					  .duration = profile->circumstances.duration,
					  .wall = OP_NO_TIME,
					  .is_live = profile->circumstances.live,
					  // Their arcs are read only for a call graph.
					  .has_callers = profile->circumstances.original_files };
	OP_VECTOR_FOR_EACH(cover, &profile->history.covers)
		facts->wall = op_hull(facts->wall, op_shifted(cover->time, cover->wall_offset));
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		if (group->column != shown->column)
			continue;
		facts->samples += group->amount.count;
		facts->has_callers |= group->key.cut != OP_CUT_NOT_RECORDED;
	}
}

struct op_error *op_choose_event(struct op_shown_event *shown, const struct op_question *question,
				 const struct op_profile *profile)
{
	size_t count = profile->columns.count, usual = usual_column(profile);
	for (size_t i = 0; i < count; i++) {
		shown->column = (usual + i) % count;
		const struct op_event *event = &op_column_event(profile, shown->column)->event;
		name_event(event, &shown->name);
		if (*question->event && strcmp(op_buffer_text(&shown->name), question->event) != 0)
			continue;
		if (i + 1 < count)
			name_event(&op_column_event(profile, (shown->column + 1) % count)->event,
				   &shown->next_name);
		else if (profile->circumstances.unread_segments &&
			 event->kind != OP_EVENT_OFF_CPU &&
			 !profile->query.spec->terms[OP_TAG_EVENT].count)
			op_buffer_printf(&shown->next_name, OP_OFF_CPU_NAME);
		OP_TRY_ALLOC(!shown->name.failed && !shown->next_name.failed);
		gather_facts(shown, profile);
		return NULL;
	}
	return op_error_advise(op_error_new(ENODATA, "%s has no samples here", question->event),
			       "Press n for another event.");
}

void op_shown_event_release(struct op_shown_event *shown)
{
	op_buffer_release(&shown->name);
	op_buffer_release(&shown->next_name);
}

struct op_error *op_key_of_function(const struct op_subject *subject, uint32_t function,
				    uint64_t *ret)
{
	const struct op_function *found = op_function_at(subject->resolver, function);
	const struct op_image_info *image =
		&subject->profile.images.items[found->build->image].info;
	struct op_image_symbols *symbols;
	OP_TRY(op_resolve_image(subject->resolver, found->image, &symbols));
	// Generated code moves as it is compiled again, and a kernel with each boot.
	uint64_t place = symbols->jit || found->gap ? 0 : found->address - symbols->text_start;
	uint64_t build = symbols->jit ? 0 :
					op_hash_pair(op_hash_string(image->path),
						     op_hash_string(op_version_of(image).hex));
	*ret = op_hash_pair(op_hash_pair(build, place), op_hash_string(found->symbol));
	return NULL;
}

struct op_error *op_explain_missing_function(void)
{
	return op_error_advise(op_error_new(ENODATA, "this function has no samples here"),
			       "Go back, and choose another function, time or event.");
}
