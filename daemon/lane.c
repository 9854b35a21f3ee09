#include "daemon/lane.h"

#include <inttypes.h>
#include <poll.h>

#include "daemon/process/moved_code.h"

#define WAITING_LIMIT (32 * OP_MIB)
#define NEWS_PATIENCE_MS 25

static void trace_sample(const struct op_lane *lane, const struct op_record *record)
{
	const struct op_stack *stack = &lane->scratch.stack;
	OP_VECTOR_FOR_EACH(frame, &stack->frames) {
		const char *path = frame->image->info.path;
		if (frame == stack->frames.items)
			OP_TRACE(lane->trace, OP_TRACE_SAMPLES | OP_TRACE_STACKS,
				 "sample of thread %" PRIu32 " on CPU %" PRIu32 " in %s+0x%" PRIx64,
				 record->tid, record->sample.cpu, path, frame->offset);
		else
			OP_TRACE(lane->trace, OP_TRACE_STACKS, "  called from %s+0x%" PRIx64, path,
				 frame->offset);
	}
}

static void trace_record(const struct op_lane *lane, const struct op_record *record)
{
	if (record->type == OP_RECORD_MAPPING)
		OP_TRACE(lane->trace, OP_TRACE_RECORDS, "process %" PRIu32 " maps %s", record->pid,
			 record->mapping.path);
	else if (record->type == OP_RECORD_FORK)
		OP_TRACE(lane->trace, OP_TRACE_RECORDS,
			 "thread %" PRIu32 " starts in process %" PRIu32, record->tid, record->pid);
	else if (record->type == OP_RECORD_EXEC || record->type == OP_RECORD_NAME)
		OP_TRACE(lane->trace, OP_TRACE_RECORDS, "thread %" PRIu32 " %s \"%s\"", record->tid,
			 record->type == OP_RECORD_EXEC ? "execs" : "is named", record->name);
	else if (record->type == OP_RECORD_EXIT)
		OP_TRACE(lane->trace, OP_TRACE_RECORDS, "thread %" PRIu32 " ends", record->tid);
}

struct op_error *op_lane_try(struct op_lane *lane, const struct op_sample_context *context,
			     bool must_answer, enum op_verdict *verdict)
{
	*verdict = op_attribute(&lane->attributor, context, must_answer, &lane->scratch);
	OP_TRY_ALLOC(*verdict != OP_NO_MEMORY_TO_ATTRIBUTE);
	if (*verdict == OP_FILTERED_OUT)
		op_journal_tally(lane->journal, OP_SKIPPED_FILTERED, 1);
	if (*verdict != OP_ATTRIBUTED)
		return NULL;
	if (lane->trace->topics)
		trace_sample(lane, context->record);
	op_jit_table_stamp(lane->attributor.jit, context->record->pid, context->record->time,
			   &lane->scratch.stack);
	return op_journal_add(lane->journal, context->record, context->task,
			      lane->scratch.application, &lane->scratch.stack);
}

static struct op_error *try_again(struct op_lane *lane, struct op_waiting_sample *sample,
				  bool must_answer)
{
	OP_TRY(op_lane_try(lane, &sample->context, must_answer, &sample->reason));
	if (must_answer || !op_must_wait(sample->reason))
		op_waiting_remove(&lane->waiting, sample);
	return NULL;
}

struct op_error *op_lane_retry(struct op_lane *lane, bool has_news)
{
	for (struct op_waiting_sample *sample = TAILQ_FIRST(&lane->waiting.samples), *next; sample;
	     sample = next) {
		next = TAILQ_NEXT(sample, link);
		if (has_news || sample->reason != OP_AWAITS_IMAGE)
			OP_TRY(try_again(lane, sample, false));
	}
	return NULL;
}

bool op_lane_waits(const struct op_lane *lane, uint64_t time)
{
	const struct op_waiting_sample *sample;
	TAILQ_FOREACH(sample, &lane->waiting.samples, link)
		if (sample->record.time <= time)
			return true;
	return false;
}

static struct op_error *take_news(struct op_lane *lane)
{
	bool has_news;
	OP_TRY(op_image_table_collect(lane->attributor.images, &has_news));
	OP_TRY(op_jit_table_collect(lane->attributor.jit, &has_news));
	return has_news ? op_lane_retry(lane, true) : NULL;
}

static struct op_error *make_room_to_wait(struct op_lane *lane)
{
	if (lane->waiting.bytes <= WAITING_LIMIT)
		return NULL;
	// In a long drain, files may have become ready since it began.
	OP_TRY(take_news(lane));
	struct pollfd news = { .fd = op_image_table_fd(lane->attributor.images), .events = POLLIN };
	while (lane->waiting.bytes > WAITING_LIMIT) {
		struct op_waiting_sample *oldest = TAILQ_FIRST(&lane->waiting.samples);
		if (lane->source->ops->is_replay && oldest->reason == OP_AWAITS_IMAGE) {
			poll(&news, 1, NEWS_PATIENCE_MS);
			OP_TRY(take_news(lane));
		} else {
			OP_TRY(try_again(lane, oldest, true));
		}
	}
	return NULL;
}

struct op_error *op_lane_look_up(struct op_lane *lane, const struct op_record *sample,
				 struct op_sample_context *ret)
{
	OP_TRY(op_find_moved_code(lane->processes, lane->source, sample));
	OP_TRY_ALLOC(op_sample_context_of(lane->processes, sample, ret));
	return NULL;
}

struct op_error *op_lane_take_sample(struct op_lane *lane, const struct op_sample_context *context)
{
	enum op_verdict verdict;
	OP_TRY(op_lane_try(lane, context, false, &verdict));
	if (!op_must_wait(verdict))
		return NULL;
	OP_TRY_ALLOC(op_waiting_add(&lane->waiting, context, verdict));
	return make_room_to_wait(lane);
}

static struct op_error *take_sample(struct op_lane *lane, const struct op_record *record)
{
	struct op_sample_context context;
	OP_TRY(op_lane_look_up(lane, record, &context));
	return op_lane_take_sample(lane, &context);
}

// Copied at its first sample, the kernel's symbols would be a tenth of a second of our own work
// in the middle of a system's profile.
static void keep_kernel_early(const struct op_lane *lane)
{
	if (lane->attributor.now || lane->source->recording.scope != OP_SCOPE_SYSTEM)
		return;
	op_image_table_bind(lane->attributor.images, lane->processes->kernel,
			    (struct op_mapper){ 0 }, false);
	op_image_table_await_copies(lane->attributor.images, UINT64_MAX, OP_SECOND);
}

// The source lets go of its file soon, perhaps long before the module's first sample.
static void keep_module_early(const struct op_lane *lane, const struct op_mapping *mapping)
{
	const struct op_region *region =
		op_address_space_find(lane->processes->kernel_space, mapping->start);
	if (region && mapping->cookie)
		op_image_table_bind(lane->attributor.images, region->binding,
				    (struct op_mapper){ 0 }, false);
}

static struct op_error *take(struct op_sink *sink, const struct op_record *record)
{
	struct op_lane *lane = OP_CONTAINER(sink, struct op_lane, sink);
	switch (record->type) {
	case OP_RECORD_SAMPLE:
		return take_sample(lane, record);
	case OP_RECORD_TALLY:
		op_journal_tally(lane->journal, record->tally.cause, record->tally.count);
		return NULL;
	case OP_RECORD_EVENT_TIME:
		op_journal_add_time(lane->journal, record->event_time.event,
				    &record->event_time.since_last);
		return NULL;
	case OP_RECORD_PROGRESS:
		lane->attributor.now = record->time;
		return op_journal_advance(lane->journal, record->time, record->wall_time);
	default:
		trace_record(lane, record);
		if (record->type == OP_RECORD_MAPPING)
			lane->mapped_at = OP_MAX(lane->mapped_at, record->time);
		OP_TRY(op_process_table_apply(lane->processes, record));
		OP_TRY(op_jit_table_apply(lane->attributor.jit, record));
		if (record->type == OP_RECORD_MAPPING && record->mapping.kind == OP_IMAGE_KERNEL)
			keep_kernel_early(lane);
		if (record->type == OP_RECORD_MAPPING && record->mapping.kind == OP_IMAGE_MODULE)
			keep_module_early(lane, &record->mapping);
		return NULL;
	}
}

void op_lane_init(struct op_lane *lane, struct op_source *source,
		  struct op_process_table *processes, const struct op_trace *trace)
{
	*lane = (struct op_lane){ .sink.take = take,
				  .source = source,
				  .attributor.rules = &lane->rules,
				  .attributor.callers = source->recording.callers,
				  .processes = processes,
				  .trace = trace };
	op_waiting_init(&lane->waiting);
}

void op_lane_release(struct op_lane *lane)
{
	op_waiting_release(&lane->waiting);
	op_rule_cache_release(&lane->rules);
	op_journal_free(lane->journal);
	op_live_frames_release(&lane->scratch.stack.frames);
}
