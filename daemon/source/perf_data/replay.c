#include "daemon/source/perf_data/replay.h"

#include "daemon/source/kernel_stack.h"
#include "daemon/source/perf_data/binaries.h"
#include "daemon/source/perf_data/clock.h"
#include "daemon/source/perf_data/kernel.h"
#include "daemon/source/perf_data/order.h"
#include "daemon/source/perf_data/reader.h"
#include "daemon/source/perf_data/recording.h"

// Between drains the recorder takes in opened files, and writes.
#define DRAIN_BYTES OP_MIB

struct replay {
	struct op_source base;
	struct op_perf_header header;
	struct op_perf_survey survey;
	struct op_perf_clock clock;
	struct op_perf_kernel kernel;
	struct op_build_id running_vdso_id;
	struct op_u32s event_of_attr;

	struct op_perf_stream stream;
	struct op_perf_order order;
	struct op_perf_reader reader;
	struct op_sink translator, *recorder;
	uint64_t now;
	bool has_sampled, has_read_all, is_exhausted;
};

static struct replay *replay_of(struct op_source *base)
{
	return OP_CONTAINER(base, struct replay, base);
}

static struct op_error *give(struct replay *replay, const struct op_record *record)
{
	return replay->recorder->take(replay->recorder, record);
}

static struct op_error *give_sample(struct replay *replay, struct op_record *record)
{
	struct op_sample *sample = &record->sample;
	const struct perf_event_attr *attr = &replay->header.attrs.items[sample->event].attr;
	replay->has_sampled = sample->is_lent = true;
	sample->event = replay->event_of_attr.items[sample->event];
	if (sample->event == OP_PERF_NO_EVENT)
		return op_give_tally(replay->recorder, OP_LOST_DAMAGED, 1);
	op_examine_kernel_stack(&replay->kernel.layout, sample);
	enum op_tally cause;
	if (op_perf_is_left_out(record, &cause))
		return op_give_tally(replay->recorder, cause, 1);
	// A chain that was to have no user part does not show that the task had none.
	sample->has_user_state |= sample->has_chain_only && attr->exclude_callchain_user;
	return give(replay, record);
}

static struct op_build_id build_id_of(struct replay *replay, const struct op_mapping *mapping)
{
	// perf lists its own vdso, which is not that of a 32-bit program.
	if (mapping->kind == OP_IMAGE_VDSO && mapping->start <= UINT32_MAX)
		return op_perf_header_build_id(&replay->header, "[vdso32]");
	if (mapping->kind == OP_IMAGE_VDSO && replay->clock.is_of_this_boot) {
		if (!replay->running_vdso_id.size)
			replay->running_vdso_id = op_perf_running_vdso_id(mapping);
		return replay->running_vdso_id;
	}
	// It reads build ids at the end, from whichever file has the path by then.
	struct op_build_id id = op_perf_header_build_id(&replay->header, mapping->path);
	bool is_doubtful = op_perf_survey_path_changed(&replay->survey, mapping->path) ||
			   (id.size && replay->clock.is_of_this_host &&
			    op_perf_was_replaced(mapping, replay->clock.finished_at));
	return is_doubtful ? (struct op_build_id){ 0 } : id;
}

static struct op_error *give_mapping(struct replay *replay, struct op_record *record)
{
	struct op_mapping *mapping = &record->mapping;
	if (mapping->kind == OP_IMAGE_KERNEL)
		return NULL;
	// What perf read from /proc has no time of its own.
	mapping->wall_time = replay->now + replay->clock.wall_offset;
	if (!mapping->build_id.size)
		mapping->build_id = build_id_of(replay, mapping);
	if (mapping->kind == OP_IMAGE_MODULE)
		return op_perf_give_module(&replay->kernel, mapping, replay->recorder);
	// Two builds of one path must stay apart, though neither be found.
	if (!mapping->inode && mapping->build_id.size)
		mapping->inode = op_hash_bytes(mapping->build_id.bytes, mapping->build_id.size);
	return record->pid || mapping->kind == OP_IMAGE_BPF ? give(replay, record) : NULL;
}

// perf describes a running process by its name and then its mappings, the program's first. The
// command that it is about to run gets a name alone.
static bool stands_for_exec(const struct replay *replay, const struct op_record *record)
{
	return record->type == OP_RECORD_NAME && !record->time && !replay->has_sampled &&
	       record->pid == record->tid &&
	       (op_id_map_find(&replay->survey.running_pids, record->pid) ||
		strcmp(record->name, "perf-exec") == 0);
}

static struct op_error *translate(struct op_sink *sink, const struct op_record *decoded)
{
	struct replay *replay = OP_CONTAINER(sink, struct replay, translator);
	struct op_record record = *decoded;
	if (stands_for_exec(replay, &record))
		record.type = OP_RECORD_EXEC;
	if (op_perf_is_final_loss(&record))
		return NULL;
	record.time = record.time ? record.time : replay->now;
	switch (record.type) {
	case OP_RECORD_SAMPLE:
		return give_sample(replay, &record);
	case OP_RECORD_MAPPING:
		return give_mapping(replay, &record);
	case OP_RECORD_TALLY:
	case OP_RECORD_UNMAPPING:
		return give(replay, &record);
	case OP_RECORD_FORK:
		// This is kthreadd, from which the recorder knows the others.
		record.fork.is_kernel_thread = record.pid == 2 && !record.fork.parent_pid;
		break;
	default:
		break;
	}
	return record.pid ? give(replay, &record) : NULL;
}

static struct op_error *give_progress(struct replay *replay)
{
	struct op_record record = { .type = OP_RECORD_PROGRESS, .time = replay->now };
	record.wall_time = replay->now + replay->clock.wall_offset;
	return give(replay, &record);
}

static struct op_error *replay_start(struct op_source *base, struct op_sink *sink)
{
	struct replay *replay = replay_of(base);
	replay->recorder = sink;
	OP_TRY(give_progress(replay));
	return op_perf_give_kernel(&replay->kernel, sink);
}

static struct op_error *read_ahead(struct replay *replay)
{
	struct op_perf_raw raw;
	OP_TRY(op_perf_stream_next(&replay->stream, &raw));
	replay->has_read_all = !raw.header.size;
	if (replay->has_read_all)
		op_perf_order_end(&replay->order);
	else if (raw.header.type == OP_PERF_END_OF_ROUND)
		op_perf_order_end_round(&replay->order);
	else if (raw.header.type < OP_PERF_FIRST_OWN)
		OP_TRY_ALLOC(op_perf_order_add(&replay->order, &raw,
					       op_perf_reader_time(&replay->reader, &raw)));
	return NULL;
}

static struct op_error *replay_drain(struct op_source *base, struct op_sink *sink)
{
	struct replay *replay = replay_of(base);
	replay->recorder = sink;
	uint64_t begun_at = replay->now;
	for (size_t bytes = 0;
	     bytes < DRAIN_BYTES && replay->now - begun_at < OP_SECOND && !replay->is_exhausted;) {
		if (replay->order.taken && replay->order.taken == replay->order.due)
			OP_TRY(op_give_recall(sink));
		const struct op_perf_held *held = op_perf_order_next(&replay->order);
		if (held) {
			bytes += held->raw.header.size;
			replay->now = OP_MAX(replay->now, held->time);
			OP_TRY(op_perf_reader_pass(&replay->reader, &held->raw,
						   &replay->translator));
		} else if (replay->has_read_all) {
			replay->is_exhausted = true;
		} else {
			OP_TRY(read_ahead(replay));
		}
	}
	return give_progress(replay);
}

// The kernel tells of a loss only along with the next record.
static struct op_error *replay_stop(struct op_source *base, struct op_sink *sink)
{
	const struct op_perf_survey *survey = &replay_of(base)->survey;
	return op_give_tally(sink, OP_LOST_IN_RING,
			     survey->lost_in_all -
				     OP_MIN(survey->lost_in_all, survey->lost_in_ring));
}

static bool replay_is_exhausted(struct op_source *base)
{
	return replay_of(base)->is_exhausted;
}

static void replay_close(struct op_source *base)
{
	struct replay *replay = replay_of(base);
	op_perf_header_release(&replay->header);
	op_perf_survey_release(&replay->survey);
	op_perf_kernel_release(&replay->kernel);
	op_u32s_release(&replay->event_of_attr);
	op_perf_stream_release(&replay->stream);
	op_perf_order_release(&replay->order);
	op_perf_reader_release(&replay->reader);
	free(replay);
}

// Its mappings bring their symbols along, so it needs no read_symbols().
static const struct op_source_ops replay_ops = {
	.name = OP_PERF_DATA_SOURCE,
	.is_replay = true,
	.start = replay_start,
	.drain = replay_drain,
	.stop = replay_stop,
	.is_exhausted = replay_is_exhausted,
	.close = replay_close,
	.open_file = op_perf_open_binary,
	.open_path = op_perf_open_path,
	.may_open = op_perf_may_open,
};

struct op_error *op_perf_data_open(int fd, const char *name, const struct op_settings *settings,
				   const struct op_notices *notices, struct op_source **ret)
{
	struct replay *replay = calloc(1, sizeof(*replay));
	OP_TRY_ALLOC(replay);
	replay->base = (struct op_source){ .ops = &replay_ops, .fd = fd };
	OP_AUTO(op_source) *base = &replay->base;
	struct op_perf_header *header = &replay->header;
	OP_TRY(op_perf_header_read(header, fd));
	if (header->is_threaded)
		return op_error_advise(
			op_error_new(ENOTSUP, "it was recorded with --threads, which opimport does "
					      "not read"),
			"Have perf join its parts: perf inject -b -i DIRECTORY -o - | opimport -");
	OP_TRY(op_perf_survey_take(&replay->survey, header, fd, name, notices));
	OP_TRY(op_perf_describe(header, &replay->survey, notices, &base->recording,
				&replay->event_of_attr));
	base->recording.separation = settings->separation;
	replay->clock = op_perf_clock_of(header, &replay->survey);
	OP_TRY(op_perf_kernel_open(&replay->kernel, &replay->survey, replay->clock.is_of_this_boot,
				   notices));

	replay->stream = (struct op_perf_stream){ .fd = fd,
						  .at = header->data_start,
						  .end = header->data_end };
	replay->reader.header = header;
	replay->translator.take = translate;
	replay->now = replay->survey.first_time;
	*ret = OP_TAKE(base);
	return NULL;
}

// By time, since the file is read ahead, and at times as a whole.
void op_perf_data_tell_progress(struct op_source *source, struct op_activity *activity)
{
	const struct replay *replay = replay_of(source);
	uint64_t first = replay->survey.first_time, last = replay->survey.last_time;
	op_activity_reach(activity, replay->now - first, last > first ? last - first : 0);
}
