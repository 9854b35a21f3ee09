#include "daemon/source/boot_source.h"

#include "daemon/source/boot_log.h"
#include "daemon/source/boot_meter.h"
#include "daemon/source/driver_module.h"
#include "daemon/source/driver_setup.h"
#include "daemon/source/driver_source.h"
#include "daemon/source/driver_stream.h"
#include "daemon/source/live_files.h"
#include "daemon/source/live_modules.h"
#include "libdb/segment_writer.h"
#include "libutil/file.h"

// Between pieces the recorder reads the files that they need, so that few stacks have to wait.
#define PIECE_SIZE (2 * OP_MIB)

struct boot_source {
	struct op_source base;
	int buffer; // The driver holds the files for as long as this is open.
	struct op_live_kernel kernel;
	uint8_t event_of_counter[OPROFILE_COUNTERS]; // The timer is the first of both.
	struct op_buffer bytes;
	struct op_cursor rest;
	struct op_driver_stream stream;

	struct op_sink pacer, *sink;
	uint64_t progress;
};

static struct boot_source *boot_source_of(struct op_source *base)
{
	return OP_CONTAINER(base, struct boot_source, base);
}

static void boot_close(struct op_source *base)
{
	struct boot_source *source = boot_source_of(base);
	op_close(&source->buffer);
	op_driver_stream_release(&source->stream);
	op_live_kernel_release(&source->kernel);
	op_buffer_release(&source->bytes);
	free(source);
}

static struct op_error *give_progress(struct boot_source *source, uint64_t time)
{
	const struct op_boot *boot = &source->base.recording.boot;
	source->progress = OP_MIN(OP_MAX(time, boot->start), boot->end);
	struct op_record record = { .type = OP_RECORD_PROGRESS,
				    .time = source->progress,
				    .wall_time = source->progress + boot->wall_offset };
	return source->sink->take(source->sink, &record);
}

// The stream is one long pass, which ends now. This gives it the progress that it had back then.
static struct op_error *pace(struct op_sink *sink, const struct op_record *record)
{
	struct boot_source *source = OP_CONTAINER(sink, struct boot_source, pacer);
	bool is_switch = record->type == OP_RECORD_SWITCH_OUT ||
			 record->type == OP_RECORD_WAKE_UP || record->type == OP_RECORD_SWITCH_IN;
	if (record->type == OP_RECORD_PROGRESS)
		return give_progress(source, record->time);
	if (is_switch && record->time > source->base.recording.boot.end)
		return NULL;
	if (is_switch && record->time >= source->progress + OP_STEP_LENGTH)
		OP_TRY(give_progress(source, record->time));
	return source->sink->take(source->sink, record);
}

static struct op_error *play(struct boot_source *source, size_t size, struct op_sink *sink)
{
	struct op_cursor *rest = &source->rest;
	struct op_cursor piece = { .data = rest->data, .pos = rest->pos, .size = rest->pos };
	source->sink = sink;
	// One record may be larger than a piece.
	while (piece.pos == rest->pos && piece.size < rest->size) {
		piece.size += OP_MIN(size, rest->size - piece.size);
		OP_TRY(op_driver_stream_play(&source->stream, &piece, &source->pacer));
	}
	rest->pos = piece.size == rest->size ? rest->size : piece.pos;
	return NULL;
}

static struct op_error *boot_drain(struct op_source *base, struct op_sink *sink)
{
	return play(boot_source_of(base), PIECE_SIZE, sink);
}

static struct op_error *boot_start(struct op_source *base, struct op_sink *sink)
{
	OP_TRY(op_give_kernel(&boot_source_of(base)->kernel, sink));
	return boot_drain(base, sink);
}

static struct op_error *boot_stop(struct op_source *base, struct op_sink *sink)
{
	return play(boot_source_of(base), SIZE_MAX, sink);
}

static bool boot_is_exhausted(struct op_source *base)
{
	return !op_cursor_left(&boot_source_of(base)->rest);
}

static const struct op_source_ops boot_source_ops = {
	.name = "driver",
	.is_replay = true,
	.start = boot_start,
	.drain = boot_drain,
	.stop = boot_stop,
	.is_exhausted = boot_is_exhausted,
	.close = boot_close,
	.open_file = op_driver_open_file,
	.open_path = op_live_open_path,
	.may_open = op_reader_may_open,
	.read_symbols = op_live_read_symbols,
};

static struct op_driver_stream new_stream(struct boot_source *source)
{
	return (struct op_driver_stream){ .kernel = &source->kernel,
					  .event_of_counter = source->event_of_counter,
					  .event_count = 1 };
}

// Each segment's header has the whole boot's figures, so these are needed first.
static struct op_error *measure(struct boot_source *source)
{
	struct op_boot *boot = &source->base.recording.boot;
	OP_SCOPED(op_driver_stream) stream = new_stream(source);
	OP_SCOPED(op_boot_meter) meter;
	op_boot_meter_init(&meter, &source->kernel.layout, boot);
	struct op_cursor all = source->rest;
	OP_TRY(op_driver_stream_play(&stream, &all, &meter.sink));
	boot->log = op_live_boot_log();
	return boot->end ? NULL :
			   op_error_new(ENODATA, "another reader has taken part of the boot's run");
}

static struct op_error *take_run(struct boot_source *source)
{
	OP_TRY(op_driver_open_buffer(&source->buffer));
	OP_TRY(op_read_all(source->buffer, OP_DRIVER_DIR "/buffer", SIZE_MAX / 2, &source->bytes));
	source->rest = op_buffer_cursor(&source->bytes);
	source->stream = new_stream(source);
	return measure(source);
}

struct op_error *op_boot_source_open(const struct op_settings *settings,
				     const struct op_notices *notices, struct op_source **ret)
{
	if (!op_driver_holds_boot())
		return NULL;
	OP_TRY(op_driver_set("enable", 0));
	struct boot_source *source = malloc(sizeof(*source));
	OP_TRY_ALLOC(source);
	*source = (struct boot_source){
		.base = { .ops = &boot_source_ops,
			  .recording =
				  op_recording_for(&boot_source_ops, settings, OP_SCOPE_SYSTEM),
			  .fd = -1,
			  .gives_switches = true },
		.buffer = -1,
		.pacer.take = pace,
	};
	OP_AUTO(op_source) *base = &source->base;
	OP_TRY(op_driver_describe_boot(&base->recording));
	OP_TRY(op_live_kernel_open(&source->kernel, settings, &base->recording, notices));
	OP_TRY(take_run(source));
	*ret = OP_TAKE(base);
	return NULL;
}
