#include "daemon/source/driver_source.h"

#include <sys/ioctl.h>

#include "daemon/source/driver_module.h"
#include "daemon/source/driver_setup.h"
#include "daemon/source/driver_stream.h"
#include "daemon/source/live_files.h"
#include "daemon/source/live_modules.h"
#include "daemon/source/live_waits.h"

// Small enough that the unwinder finds the stacks still in the CPU's cache.
#define READ_SIZE (256 * OP_KIB)

struct driver_source {
	struct op_source base;
	struct op_driver_setup setup;
	struct op_live_kernel kernel;
	struct op_driver_stream stream;
	struct op_live_waits waits;
	struct op_buffer bytes;
};

static struct driver_source *driver_source_of(struct op_source *base)
{
	return OP_CONTAINER(base, struct driver_source, base);
}

static void driver_close(struct op_source *base)
{
	struct driver_source *source = driver_source_of(base);
	op_close(&base->fd);
	op_driver_stream_release(&source->stream);
	op_live_waits_release(&source->waits);
	op_live_kernel_release(&source->kernel);
	op_buffer_release(&source->bytes);
	free(source);
}

// This changes nothing in the driver, where an earlier recording may still be running.
static struct op_error *driver_open(const struct op_settings *settings,
				    const struct op_target *target,
				    const struct op_notices *notices, struct op_source **ret)
{
	struct driver_source *source = calloc(1, sizeof(*source));
	OP_TRY_ALLOC(source);
	source->base = (struct op_source){
		.ops = &op_driver_source_ops,
		.recording = op_recording_for(&op_driver_source_ops, settings, target->scope),
		.fd = -1,
	};
	OP_AUTO(op_source) *base = &source->base;
	OP_TRY(op_driver_plan(settings, &base->recording, notices, &source->setup));
	base->gives_switches = source->setup.off_cpu;
	if (source->setup.adopts_run)
		op_notify(notices, "the driver is already sampling: collecting that run from its "
				   "start, with its own events and depth");
	// Waits are in the kernel, even if no sample is.
	struct op_recording widest = base->recording;
	if (base->gives_switches)
		widest.events = op_events_of_waits(0);
	OP_TRY(op_live_kernel_open(&source->kernel, settings, &widest, notices));
	if (base->gives_switches)
		op_live_waits_init(&source->waits, &source->kernel, source->setup.stack_bytes);
	source->stream.kernel = &source->kernel;
	source->stream.event_of_counter = source->setup.event_of_counter;
	source->stream.event_count = base->recording.events.count;
	*ret = OP_TAKE(base);
	return NULL;
}

static struct op_error *driver_drain(struct op_source *base, struct op_sink *sink)
{
	struct driver_source *source = driver_source_of(base);
	for (uint64_t passes = source->stream.passes; passes == source->stream.passes;) {
		uint8_t *room = op_buffer_reserve(&source->bytes, READ_SIZE);
		OP_TRY_ALLOC(room);
		errno = ENODATA;
		ssize_t size = TEMP_FAILURE_RETRY(read(base->fd, room, READ_SIZE));
		if (size <= 0)
			return op_error_advise(
				op_error_errno("cannot read " OP_DRIVER_DIR "/buffer"),
				"Start again, with `opcontrol --start`.");
		op_buffer_commit(&source->bytes, size);
		OP_TRY(op_driver_stream_feed(&source->stream, &source->bytes, sink));
	}
	return NULL;
}

static struct op_error *driver_start(struct op_source *base, struct op_sink *sink)
{
	struct driver_source *source = driver_source_of(base);
	OP_TRY(op_give_kernel(&source->kernel, sink));
	OP_TRY(op_driver_open_buffer(&base->fd));
	OP_TRY(op_driver_begin(&source->setup, &base->recording));
	return driver_drain(base, sink);
}

static struct op_error *driver_stop(struct op_source *base, struct op_sink *sink)
{
	// Should this fail, closing the buffer stops it, and the last samples are worth having.
	op_error_free(op_driver_set("enable", 0));
	return driver_drain(base, sink);
}

static void driver_settle(struct op_source *base, uint64_t time)
{
	ioctl(base->fd, OPROFILE_SETTLE, &time);
}

static void driver_hurry(struct op_source *base OP_UNUSED)
{
	op_error_free(op_driver_set("dump", 1));
}

static struct op_error *driver_describe_wait(struct op_source *base, uint32_t pid, uint32_t tid,
					     struct op_sink *sink)
{
	struct driver_source *source = driver_source_of(base);
	return op_live_describe_wait(&source->waits, &source->stream.tasks, pid, tid, sink);
}

static bool driver_is_exhausted(struct op_source *base OP_UNUSED)
{
	return false;
}

// There is no cookie if the driver's table was full, or for what was read from /proc after a loss.
enum op_image_fault op_driver_open_file(const struct op_mapping *mapping, struct op_mapper mapper,
					struct op_opened_file *ret)
{
	return op_live_take_file(op_driver_open_cookie(mapping->cookie), mapping, ret) ?
		       op_live_open_file(mapping, mapper, ret) :
		       OP_FAULT_NONE;
}

const struct op_source_ops op_driver_source_ops = {
	.name = "driver",
	.open = driver_open,
	.start = driver_start,
	.drain = driver_drain,
	.stop = driver_stop,
	.settle = driver_settle,
	.hurry = driver_hurry,
	.describe_wait = driver_describe_wait,
	.is_exhausted = driver_is_exhausted,
	.close = driver_close,
	.open_file = op_driver_open_file,
	.open_path = op_live_open_path,
	.may_open = op_reader_may_open,
	.read_symbols = op_live_read_symbols,
};
