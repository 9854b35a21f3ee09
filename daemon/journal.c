#include "daemon/journal.h"

#include <inttypes.h>

#include "daemon/load_meter.h"
#include "libdb/segment_writer.h"

// With the wait for the next drain, a kill then costs under a second.
#define FLUSH_INTERVAL (800 * OP_MILLISECOND)
#define SEGMENT_LIFETIME (295 * OP_SECOND)

struct op_journal {
	struct op_journal_options options;
	struct op_totals totals;
	struct op_load_meter load_meter;
	struct op_frames scratch;
	uint64_t time, wall;
	bool is_failing;

	// The present segment.
	struct op_segment_writer *writer;
	struct op_segment_id id;
	uint64_t number; // From 1.
	int fd;		 // -1 until the first flush.
	bool has_contents;
	struct op_id_map image_ids, task_ids; // By serial: the index, plus one.
	uint64_t begun_at, flushed_at, earliest_unflushed;
};
OP_DEFINE_AUTO(op_journal)

static struct op_error *begin_segment(struct op_journal *journal)
{
	struct op_segment_header header = { .step_length = OP_STEP_LENGTH,
					    .slept = op_time_asleep(),
					    .recording = *journal->options.recording };
	OP_TRY(op_segment_id_draw(&header.id));
	struct op_segment_writer *writer;
	OP_TRY(op_segment_writer_new(&header, &writer));
	if (journal->writer)
		*op_segment_accounts(writer) = *op_segment_accounts(journal->writer);
	op_segment_writer_free(journal->writer);
	journal->writer = writer;
	journal->id = header.id;
	journal->number++;
	op_id_map_release(&journal->image_ids);
	op_id_map_release(&journal->task_ids);
	journal->begun_at = journal->time;
	// A file that got nothing serves again, lest a full disk fill with empty ones.
	if (journal->has_contents || (journal->fd >= 0 && ftruncate(journal->fd, 0)))
		op_close(&journal->fd);
	journal->has_contents = false;
	return NULL;
}

struct op_error *op_journal_new(const struct op_journal_options *options, struct op_journal **ret)
{
	OP_AUTO(op_journal) *journal = malloc(sizeof(*journal));
	OP_TRY_ALLOC(journal);
	*journal = (struct op_journal){ .options = *options,
					.fd = -1,
					.earliest_unflushed = UINT64_MAX };
	OP_TRY(begin_segment(journal));
	*ret = OP_TAKE(journal);
	return NULL;
}

void op_journal_free(struct op_journal *journal)
{
	if (!journal)
		return;
	op_segment_writer_free(journal->writer);
	op_id_map_release(&journal->image_ids);
	op_id_map_release(&journal->task_ids);
	op_frames_release(&journal->scratch);
	op_close(&journal->fd);
	free(journal);
}

static bool index_of_image(struct op_journal *journal, const struct op_image *image, uint32_t *ret)
{
	uint32_t *known = op_id_map_insert(&journal->image_ids, image->serial);
	if (!known)
		return false;
	if (!*known) {
		*known = op_segment_add_image(journal->writer, &image->info) + 1;
		OP_TRACE(journal->options.trace, OP_TRACE_FILES, "image %s, kept as \"%s\"",
			 image->info.path, image->info.store_name);
	}
	*ret = *known - 1;
	return true;
}

static bool index_of_task(struct op_journal *journal, const struct op_task *task,
			  const struct op_image *application, uint32_t *ret)
{
	const uint32_t *known = op_id_map_find(&journal->task_ids, task->serial);
	if (known) {
		*ret = *known - 1;
		return true;
	}
	const struct op_process *process = task->process;
	struct op_task_info info = {
		.serial = task->serial,
		.pid = process->pid,
		.tid = task->tid,
		.parent_pid = process->parent_pid,
		.uid = process->uid,
		.start_time = task->start_time,
		.run = journal->options.recording->run,
		.name = task->name,
		.cgroup = process->cgroup,
	};
	if (!application) {
		char name[sizeof(task->name) + 2];
		snprintf(name, sizeof(name), "[%s]", *task->name ? task->name : "unknown");
		info.executable = op_segment_add_image(
			journal->writer,
			&(struct op_image_info){ .kind = OP_IMAGE_NAME, .path = name });
	} else if (!index_of_image(journal, application, &info.executable)) {
		return false;
	}
	*ret = op_segment_add_task(journal->writer, &info);
	return op_id_map_put(&journal->task_ids, task->serial, *ret + 1);
}

static bool index_of_stack(struct op_journal *journal, const struct op_stack *stack, uint32_t *ret)
{
	struct op_frames *frames = &journal->scratch;
	if (!op_frames_reserve(frames, stack->frames.count))
		return false;
	frames->count = 0;
	uint32_t image = 0;
	OP_VECTOR_FOR_EACH(frame, &stack->frames) {
		bool is_same_image = frames->count && frame->image == frame[-1].image;
		if (!is_same_image && !index_of_image(journal, frame->image, &image))
			return false;
		struct op_frame stored = { frame->offset, image, frame->is_return };
		frames->items[frames->count++] =
			frame->image->hides_offsets ? (struct op_frame){ .image = image } : stored;
	}
	return op_stack_table_add(op_segment_stacks(journal->writer), frames, stack->cut, ret);
}

struct op_error *op_journal_add(struct op_journal *journal, const struct op_record *sample,
				const struct op_task *task, const struct op_image *application,
				const struct op_stack *stack)
{
	struct op_entry entry = {
		.key = { .step = sample->time / OP_STEP_LENGTH,
			 .event = sample->sample.event,
			 .cpu = sample->sample.cpu,
			 .state = OP_RUNNING },
		.amount = { 1, sample->sample.weight },
	};
	OP_TRY_ALLOC(index_of_task(journal, task, application, &entry.key.task) &&
		     index_of_stack(journal, stack, &entry.key.stack) &&
		     op_segment_add_entry(journal->writer, entry));
	journal->earliest_unflushed = OP_MIN(journal->earliest_unflushed, sample->time);
	journal->totals.samples++;
	journal->totals.whole_stacks += stack->cut == OP_WHOLE;
	journal->totals.first_event_weight += entry.key.event ? 0 : entry.amount.weight;
	return NULL;
}

struct op_error *op_journal_find_place(struct op_journal *journal, const struct op_task *task,
				       const struct op_image *application,
				       const struct op_stack *stack, struct op_journal_place *place)
{
	if (place->segment != journal->number)
		OP_TRY_ALLOC(index_of_task(journal, task, application, &place->task) &&
			     index_of_stack(journal, stack, &place->stack));
	place->segment = journal->number;
	return NULL;
}

struct op_error *op_journal_add_at(struct op_journal *journal, const struct op_journal_place *place,
				   struct op_entry entry, uint64_t time)
{
	entry.key.task = place->task;
	entry.key.stack = place->stack;
	OP_TRY_ALLOC(op_segment_add_entry(journal->writer, entry));
	journal->earliest_unflushed = OP_MIN(journal->earliest_unflushed, time);
	journal->totals.samples += entry.amount.count;
	return NULL;
}

void op_journal_tally(struct op_journal *journal, enum op_tally cause, uint64_t count)
{
	op_segment_accounts(journal->writer)->tallies[cause] += count;
	journal->totals.tallies[cause] += count;
}

void op_journal_take_over_unwritten(struct op_journal *journal, struct op_journal *other)
{
	uint64_t *lost = &op_segment_accounts(other->writer)->tallies[OP_LOST_UNWRITTEN];
	op_segment_accounts(journal->writer)->tallies[OP_LOST_UNWRITTEN] += *lost;
	*lost = 0;
}

void op_journal_add_time(struct op_journal *journal, uint32_t event,
			 const struct op_event_time *time)
{
	op_event_time_add(&op_segment_accounts(journal->writer)->times[event], time);
	journal->totals.first_event_running += event ? 0 : time->running;
}

void op_totals_add(struct op_totals *sum, const struct op_totals *part)
{
	sum->samples += part->samples;
	sum->whole_stacks += part->whole_stacks;
	sum->first_event_weight += part->first_event_weight;
	sum->first_event_running += part->first_event_running;
	for (size_t i = 0; i < OP_TALLIES; i++)
		sum->tallies[i] += part->tallies[i];
}

const struct op_totals *op_journal_totals(const struct op_journal *journal)
{
	return &journal->totals;
}

static struct op_error *write_out(struct op_journal *journal, const struct op_cpu_use *end,
				  bool sync)
{
	if (journal->fd < 0) {
		OP_TRY(op_session_dir_new_segment(journal->options.dir, journal->wall, &journal->id,
						  &journal->fd));
		OP_TRACE(journal->options.trace, OP_TRACE_FILES, "new segment at %s",
			 op_date_of(journal->wall).text);
	}
	OP_TRACE(journal->options.trace, OP_TRACE_FLUSHES, "writing %" PRIu64 " samples",
		 op_segment_unwritten(journal->writer));
	struct op_span span = { OP_MIN(journal->flushed_at, journal->earliest_unflushed),
				journal->time, journal->wall };
	uint64_t unwritten = op_segment_unwritten(journal->writer);
	struct op_error *err = op_segment_flush(journal->writer, journal->fd, span, end);
	journal->has_contents |= !err || unwritten != op_segment_unwritten(journal->writer);
	if (!err && sync && fdatasync(journal->fd))
		err = op_error_errno("cannot write samples");
	return op_error_advise(
		op_error_within(err, "%s", op_session_dir_path(journal->options.dir)),
		"Free some space there, or use another --session-dir.");
}

static struct op_error *flush(struct op_journal *journal, const struct op_cpu_use *end, bool sync)
{
	if (journal->options.measures_load)
		op_load_meter_read(&journal->load_meter,
				   &op_segment_accounts(journal->writer)->load);
	OP_AUTO(op_error) *err = write_out(journal, end, sync);
	journal->flushed_at = journal->time;
	journal->earliest_unflushed = UINT64_MAX;
	if (err) {
		uint64_t unwritten = op_segment_unwritten(journal->writer);
		op_journal_tally(journal, OP_LOST_UNWRITTEN, unwritten);
		journal->totals.samples -= unwritten;
	}
	if (err || end)
		OP_TRY(begin_segment(journal));
	return OP_TAKE(err);
}

// Scripts remove the session with rm. What they run next must not go into the deleted file.
static bool was_removed(const struct op_journal *journal)
{
	struct stat status;
	return journal->fd >= 0 && fstat(journal->fd, &status) == 0 && !status.st_nlink;
}

struct op_error *op_journal_advance(struct op_journal *journal, uint64_t time, uint64_t wall)
{
	if (!journal->time)
		journal->begun_at = journal->flushed_at = time;
	// The load of the first flush needs a reading to count from.
	if (!journal->time && journal->options.measures_load && !journal->load_meter.last.total)
		op_load_meter_read(&journal->load_meter, &(struct op_load){ 0 });
	// A segment has one clock, so it ends where that is set, or the machine has slept.
	uint64_t old_offset = journal->wall - journal->time;
	bool is_stepped = journal->time && op_clocks_differ(old_offset, wall - time);
	journal->time = time;
	journal->wall = is_stepped ? time + old_offset : wall;
	if (was_removed(journal)) {
		op_notify(journal->options.notices,
			  "the current session was removed; starting it afresh");
		op_close(&journal->fd);
		OP_TRY(begin_segment(journal));
	}
	bool is_over = is_stepped || time - journal->begun_at >= SEGMENT_LIFETIME ||
		       op_segment_is_full(journal->writer);
	if (time - journal->flushed_at < FLUSH_INTERVAL && !is_over)
		return NULL;

	struct op_error *err = flush(journal, is_over ? &(struct op_cpu_use){ 0 } : NULL,
				     is_over && journal->options.is_durable);
	journal->wall = wall;
	if (err && err->code == ENOMEM)
		return err;
	bool was_failing = journal->is_failing;
	journal->is_failing = err;
	if (was_failing)
		op_error_free(err);
	else
		op_notify_error(journal->options.notices, err);
	return NULL;
}

struct op_error *op_journal_flush(struct op_journal *journal, bool sync)
{
	return flush(journal, NULL, sync);
}

struct op_error *op_journal_end_segment(struct op_journal *journal, struct op_cpu_use use)
{
	return flush(journal, &use, journal->options.is_durable);
}
