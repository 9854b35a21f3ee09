// What the page selects samples by: event, state, thread and step of time.
#include <inttypes.h>

#include "pp/page/side.h"

#define MOST_STEPS 100000

static bool is_alike(const struct op_event *a, const struct op_event *b)
{
	return strcmp(a->name, b->name) == 0 && a->unit_mask == b->unit_mask;
}

static enum op_page_unit unit_of(const struct op_profile *profile,
				 const struct op_profile_event *each)
{
	if (profile->query.estimates)
		return each->measure.is_time ? OP_PAGE_NANOSECONDS : OP_PAGE_EVENTS;
	return each->event.kind == OP_EVENT_OFF_CPU ? OP_PAGE_MICROSECONDS : OP_PAGE_SAMPLES;
}

static bool add_event(struct op_page *page, const struct op_profile *profile, size_t index)
{
	const struct op_event *event = &profile->events.items[index].event;
	struct op_page_event added = { event->name, op_page_format(page, "event:%s", event->name),
				       event->description,
				       unit_of(profile, &profile->events.items[index]) };
	OP_VECTOR_FOR_EACH(other, &profile->events) {
		if (&other->event == event || strcmp(other->event.name, event->name) != 0)
			continue;
		added.name =
			op_page_format(page, "%s:%" PRIu64 ":%" PRIu64 ":%d:%d", event->name,
				       event->count, event->unit_mask, event->kernel, event->user);
		added.spec = op_page_format(page, "event:%s count:%" PRIu64 " unit-mask:%" PRIu64,
					    event->name, event->count, event->unit_mask);
	}
	return added.name && added.spec && op_page_events_push(&page->events, added);
}

// Optional. One with the same count goes first.
static uint32_t find_counterpart(const struct op_profile *profile, const struct op_event *event,
				 const struct op_u32s *taken)
{
	uint32_t found = 0;
	for (size_t i = 0; i < profile->events.count; i++) {
		const struct op_event *other = &profile->events.items[i].event;
		if (!taken->items[i] && is_alike(event, other) &&
		    (!found || other->count == event->count))
			found = i + 1;
	}
	return found;
}

// `ids` are by side and by the profile's events, and optional. Waits come last.
static struct op_error *add_events(struct op_page *page, const struct op_page_sides *sides,
				   struct op_u32s *ids, bool of_waits)
{
	const struct op_view_input *input = sides->items[0].input;
	for (size_t i = 0; i < input->profile->events.count; i++) {
		const struct op_event *event = &input->profile->events.items[i].event;
		if ((event->kind == OP_EVENT_OFF_CPU) != of_waits)
			continue;
		uint32_t other = input->baseline ? find_counterpart(input->baseline->profile, event,
								    &ids[1]) :
						   0;
		if (input->baseline && !other)
			continue;
		OP_TRY_ALLOC(add_event(page, input->profile, i));
		ids[0].items[i] = page->events.count;
		if (other)
			ids[1].items[other - 1] = page->events.count;
	}
	return NULL;
}

static struct op_error *check_events(const struct op_page *page, const struct op_page_sides *sides,
				     const struct op_u32s *ids)
{
	if (!page->events.count)
		return op_error_advise(
			op_error_new(EINVAL, "the first profile counts %s, and the second %s",
				     sides->items[1].input->profile->events.items[0].event.name,
				     sides->items[0].input->profile->events.items[0].event.name),
			"Record both with the same event and unit mask.");
	for (size_t side = 0; side < sides->count; side++) {
		const struct op_view_input *input = sides->items[side].input;
		for (size_t i = 0; i < ids[side].count; i++)
			if (!ids[side].items[i])
				op_notify(input->notices,
					  "note: only the %s profile has %s, so it is left out.",
					  side ? "first" : "second",
					  input->profile->events.items[i].event.name);
	}
	return NULL;
}

// The index of the first step that starts no earlier.
static uint32_t step_from(const struct op_u64s *steps, uint64_t time)
{
	size_t low = 0;
	for (size_t high = steps->count; low < high;) {
		size_t middle = (low + high) / 2;
		if (steps->items[middle] < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

// All that were recorded from the first sample to the last, so that idle time has its room.
static struct op_error *add_steps(struct op_page *page, const struct op_profile *profile)
{
	uint64_t length = 0, first = UINT64_MAX, last = 0;
	OP_VECTOR_FOR_EACH(step, &profile->clock_steps.list) {
		if (!step->length)
			return NULL;
		length = OP_MAX(length, step->length);
		first = OP_MIN(first, step->start);
		last = OP_MAX(last, step->start);
	}
	if (!length)
		return NULL;
	OP_SCOPED(op_id_map) starts = { 0 };
	OP_VECTOR_FOR_EACH(step, &profile->clock_steps.list)
		OP_TRY_ALLOC(op_id_map_insert(&starts, step->start / length));
	OP_VECTOR_FOR_EACH(cover, &profile->history.covers) {
		uint64_t from = OP_MAX(cover->time.start + cover->wall_offset, first) / length,
			 to = OP_MIN(cover->time.end + cover->wall_offset, last) / length;
		for (; from < to && starts.count <= MOST_STEPS; from++)
			OP_TRY_ALLOC(op_id_map_insert(&starts, from));
	}
	if (starts.count > MOST_STEPS)
		return op_error_advise(
			op_error_new(E2BIG, "the page has room for %d steps of time", MOST_STEPS),
			"Give a longer --step, or a shorter range with since: and until:.");
	OP_MAP_FOR_EACH(slot, &starts)
		OP_TRY_ALLOC(op_u64s_push(&page->steps, slot->key * length));
	op_u64s_sort(&page->steps, op_compare_u64s);
	page->step_length = length;
	return NULL;
}

struct threads {
	struct op_u32s by_task;	 // Optional.
	struct op_id_map by_key; // Optional.
	struct op_id_map by_tid; // How many there are.
	struct op_u64s named_at; // By thread: when the task began that it is named for.
};

static void threads_release(struct threads *threads)
{
	op_u32s_release(&threads->by_task);
	op_id_map_release(&threads->by_key);
	op_id_map_release(&threads->by_tid);
	op_u64s_release(&threads->named_at);
}

// An exec or a rename starts a new task in the same thread, which has the last of their names.
static bool add_task(struct op_page *page, const struct op_profile *profile,
		     struct threads *threads, uint32_t index)
{
	const struct op_task_info *task = &profile->tasks.items[index];
	const struct op_image_info *program = &profile->images.items[task->executable].info;
	bool is_interrupt = op_image_is_interrupt(program);
	uint64_t key = is_interrupt ? op_hash_string(program->path) :
				      op_pack(profile->task_hosts.items[index], task->tid);
	uint32_t *known =
		op_id_map_insert(&threads->by_key, op_hash_pair(key, is_interrupt ? 0 : task->pid));
	uint32_t *namesakes = op_id_map_insert(&threads->by_tid, task->tid);
	if (!known || !namesakes ||
	    !op_page_threads_extend(&page->threads, threads->by_key.count) ||
	    !op_u64s_extend(&threads->named_at, threads->by_key.count))
		return false;
	*namesakes += !*known;
	*known = *known ? *known : page->threads.count;
	threads->by_task.items[index] = *known;
	if (task->start_time < threads->named_at.items[*known - 1])
		return true;
	threads->named_at.items[*known - 1] = task->start_time;
	struct op_page_thread *thread = &page->threads.items[*known - 1];
	thread->tid = is_interrupt ? 0 : task->tid + 1;
	thread->name = is_interrupt ? program->path :
				      op_page_format(page, "%s %" PRIu32,
						     *task->name ? task->name :
								   op_base_name(program->path),
						     task->tid);
	return thread->name;
}

static bool add_threads(struct op_page *page, const struct op_page_side *side,
			struct threads *threads)
{
	const struct op_profile *profile = side->input->profile;
	if (!op_u32s_extend(&threads->by_task, profile->tasks.count))
		return false;
	OP_VECTOR_FOR_EACH(sample, &side->set.list)
		if (!threads->by_task.items[sample->task] &&
		    !add_task(page, profile, threads, sample->task))
			return false;
	OP_VECTOR_FOR_EACH(thread, &page->threads) {
		const uint32_t *namesakes = op_id_map_find(&threads->by_tid, thread->tid - 1);
		thread->tid = namesakes && *namesakes == 1 ? thread->tid : 0;
	}
	return true;
}

static bool place_samples(struct op_page *page, struct op_page_side *side,
			  const struct op_u32s *events, const struct threads *threads,
			  bool is_before)
{
	const struct op_clock_step *steps = side->input->profile->clock_steps.list.items;
	OP_SCOPED(op_id_map) ids = { 0 };
	OP_VECTOR_FOR_EACH(sample, &side->set.list) {
		struct op_page_context context = { .event = events->items[sample->event] - 1,
						   .state = sample->state,
						   .is_before = is_before };
		if (page->steps.count) {
			context.step = step_from(&page->steps, steps[sample->step].start + 1) - 1;
			context.thread = threads->by_task.items[sample->task] - 1;
		}
		uint32_t *known = op_id_map_insert(&ids, op_hash_bytes(&context, sizeof(context)));
		if (known && !*known && events->items[sample->event]) {
			if (!op_page_contexts_push(&page->contexts, context))
				return false;
			*known = page->contexts.count;
		}
		if (!known || !op_u32s_push(&side->contexts, *known))
			return false;
	}
	return true;
}

struct op_error *op_page_add_contexts(struct op_page *page, struct op_page_sides *sides)
{
	OP_SCOPED(op_u32s) of_second = { 0 };
	OP_SCOPED(op_u32s) of_first = { 0 };
	const struct op_view_input *input = sides->items[0].input;
	OP_TRY_ALLOC(op_u32s_extend(&of_second, input->profile->events.count) &&
		     op_u32s_extend(&of_first,
				    input->baseline ? input->baseline->profile->events.count : 0));
	struct op_u32s events[OP_SIDES] = { of_second, of_first };
	OP_TRY(add_events(page, sides, events, false));
	OP_TRY(add_events(page, sides, events, true));
	OP_TRY(check_events(page, sides, events));

	OP_SCOPED(threads) threads = { 0 };
	if (!page->is_comparison)
		OP_TRY(add_steps(page, input->profile));
	OP_TRY_ALLOC(!page->steps.count || add_threads(page, &sides->items[0], &threads));
	for (size_t i = 0; i < sides->count; i++)
		OP_TRY_ALLOC(place_samples(page, &sides->items[i], &events[i], &threads, i));
	return NULL;
}
