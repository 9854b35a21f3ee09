#include "daemon/recorder.h"

#include "daemon/crew.h"
#include "daemon/off_cpu/off_cpu.h"
#include "libutil/progress.h"

// Often, so that a program's files are opened while it still runs.
#define DRAIN_INTERVAL (25 * OP_MILLISECOND)
// Each wake-up is costly. The source's own are enough for a few programs that have long started.
#define SETTLED_AFTER (500 * OP_MILLISECOND)
#define SETTLED_INTERVAL (100 * OP_MILLISECOND)
// A program that starts maps dozens of things in a row, each of which would wake us.
#define BURST_INTERVAL (3 * OP_MILLISECOND)
#define SWEEP_INTERVAL OP_SECOND
// Samples are safe before copies are waited for, and a report can use the original files.
#define COPY_PATIENCE (12 * OP_SECOND)

// A point in the records, and when the recorder reached it.
struct mark {
	uint64_t time, reached_at;
};

struct op_recorder {
	struct op_recorder_options options;
	struct op_process_table processes;
	struct op_image_table *images;
	struct op_jit_table *jit;
	struct op_lane lane; // The first.
	struct op_crew *crew;
	struct op_totals totals;
	struct op_off_cpu *off_cpu; // NULL unless the source gives switches.
	struct op_sink *sink;	    // For the source.
	uint64_t swept_at;
	struct mark unsettled; // What the source will next be told that we have dealt with.
	bool has_stopped;
};

void op_recorder_free(struct op_recorder *recorder)
{
	if (!recorder)
		return;
	op_off_cpu_free(recorder->off_cpu);
	op_crew_free(recorder->crew);
	op_lane_release(&recorder->lane);
	op_source_free(recorder->lane.source);
	op_process_table_release(&recorder->processes);
	op_jit_table_free(recorder->jit);
	op_image_table_free(recorder->images);
	free(recorder);
}

static struct op_error *assemble(struct op_recorder *recorder)
{
	const struct op_recorder_options *options = &recorder->options;
	struct op_lane *lane = &recorder->lane;
	struct op_image_options for_images = {
		.source = lane->source->ops,
		.dir = options->dir,
		.notices = options->notices,
		.vmlinux = options->settings->vmlinux,
		.wants_tables = lane->source->recording.callers || lane->source->gives_switches,
		.is_durable = options->is_durable,
	};
	struct op_journal_options for_journal = {
		.dir = options->dir,
		.recording = &lane->source->recording,
		.notices = options->notices,
		.trace = &options->trace,
		.measures_load = !lane->source->ops->is_replay,
		.is_durable = options->is_durable,
	};
	OP_TRY(op_image_table_new(&for_images, &recorder->images));
	OP_TRY(op_jit_table_new(&for_images, &recorder->jit));
	lane->attributor.jit = recorder->jit;
	lane->attributor.images = recorder->images;
	lane->attributor.settings = options->settings;
	OP_TRY(op_crew_new(lane, &for_journal, &recorder->crew));
	recorder->sink = op_crew_sink(recorder->crew);
	if (lane->source->gives_switches) {
		struct op_off_cpu_options for_waits = { lane->source, recorder->sink,
							&recorder->processes, &lane->attributor,
							for_journal };
		OP_TRY(op_off_cpu_new(&for_waits, &recorder->off_cpu));
		recorder->sink = op_off_cpu_sink(recorder->off_cpu);
	} else if (options->settings->off_cpu) {
		op_notify(options->notices,
			  "warning: this run of the %s gives no switches, so --off-cpu records "
			  "nothing until it is stopped and started",
			  lane->source->ops->name);
	}
	return op_journal_new(&for_journal, &lane->journal);
}

struct op_error *op_recorder_start(struct op_source *source,
				   const struct op_recorder_options *options,
				   struct op_recorder **ret)
{
	OP_AUTO(op_recorder) *recorder = calloc(1, sizeof(*recorder));
	if (!recorder) {
		op_source_free(source);
		return &op_out_of_memory;
	}
	recorder->options = *options;
	struct op_lane *lane = &recorder->lane;
	op_lane_init(lane, source, &recorder->processes, &recorder->options.trace);
	OP_TRY(assemble(recorder));
	OP_TRY(source->ops->start(source, recorder->sink));
	OP_TRY(op_journal_flush(lane->journal, false));
	*ret = OP_TAKE(recorder);
	return NULL;
}

static void mark_progress(struct op_recorder *recorder)
{
	recorder->unsettled =
		(struct mark){ recorder->lane.attributor.now, op_now(CLOCK_MONOTONIC) };
}

// The source may hold files for us, which keeps their filesystems from being unmounted.
static void let_go_of_files(struct op_recorder *recorder)
{
	struct op_source *source = recorder->lane.source;
	struct mark mark = recorder->unsettled;
	if (!source->ops->settle || !mark.time || op_lane_waits(&recorder->lane, mark.time) ||
	    op_off_cpu_waits(recorder->off_cpu, mark.time) ||
	    op_image_table_await_copies(recorder->images, mark.reached_at, 0))
		return;
	source->ops->settle(source, mark.time);
	recorder->unsettled.time = 0;
}

static struct op_error *step(struct op_recorder *recorder)
{
	struct op_lane *lane = &recorder->lane;
	bool has_news;
	OP_TRY(op_image_table_collect(recorder->images, &has_news));
	OP_TRY(op_jit_table_collect(recorder->jit, &has_news));
	OP_TRY(op_lane_retry(lane, has_news));
	OP_TRY(op_off_cpu_retry(recorder->off_cpu));
	if (recorder->has_stopped)
		return NULL;
	OP_TRY(lane->source->ops->drain(lane->source, recorder->sink));
	OP_TRY(op_off_cpu_look(recorder->off_cpu));
	if (!recorder->unsettled.time)
		mark_progress(recorder);
	let_go_of_files(recorder);
	uint64_t now = lane->attributor.now;
	if (now - recorder->swept_at < SWEEP_INTERVAL)
		return NULL;
	recorder->swept_at = now;
	OP_TRY(op_process_table_sweep(&recorder->processes, now));
	return op_image_table_sweep(recorder->images, now);
}

static uint64_t drain_interval(const struct op_recorder *recorder)
{
	const struct op_lane *lane = &recorder->lane;
	uint64_t quiet = lane->attributor.now - lane->mapped_at;
	if (recorder->has_stopped || lane->source->ops->is_replay)
		return DRAIN_INTERVAL;
	if (quiet < BURST_INTERVAL)
		return BURST_INTERVAL;
	bool is_settled = quiet > SETTLED_AFTER && !recorder->off_cpu && !lane->waiting.bytes &&
			  lane->source->recording.scope != OP_SCOPE_SYSTEM;
	return is_settled ? SETTLED_INTERVAL : DRAIN_INTERVAL;
}

struct op_error *op_recorder_run(struct op_recorder *recorder, struct pollfd *others, size_t count)
{
	uint64_t interval = drain_interval(recorder);
	bool heeds_source = !recorder->has_stopped && interval != BURST_INTERVAL;
	struct pollfd fds[2 + OP_RECORDER_MOST_OTHER_FDS] = {
		{ .fd = heeds_source ? recorder->lane.source->fd : -1, .events = POLLIN },
		{ .fd = op_image_table_fd(recorder->images), .events = POLLIN },
	};
	for (size_t i = 0; i < count; i++)
		fds[2 + i] = (struct pollfd){ .fd = others[i].fd, .events = others[i].events };
	poll(fds, 2 + count, (int)(interval / OP_MILLISECOND));
	for (size_t i = 0; i < count; i++)
		others[i].revents = fds[2 + i].revents;
	return step(recorder);
}

// Reading a file has a time limit, so this ends.
static struct op_error *settle_samples(struct op_recorder *recorder)
{
	OP_TRY(step(recorder));
	OP_TRY(op_off_cpu_catch_up(recorder->off_cpu));
	mark_progress(recorder);
	uint64_t time = recorder->lane.attributor.now;
	while (op_lane_waits(&recorder->lane, time) || op_off_cpu_waits(recorder->off_cpu, time))
		OP_TRY(op_recorder_run(recorder, NULL, 0));
	return NULL;
}

static struct op_error *await_copies(struct op_recorder *recorder)
{
	OP_ACTIVITY(copying, recorder->options.notices,
		    .what = "Copying binaries into the session");
	uint64_t begun = op_now(CLOCK_MONOTONIC);
	op_jit_table_hurry(recorder->jit, recorder->has_stopped);
	while (op_now(CLOCK_MONOTONIC) - begun < COPY_PATIENCE &&
	       (op_jit_table_await(recorder->jit, DRAIN_INTERVAL / 4) ||
		op_image_table_await_copies(recorder->images, begun, DRAIN_INTERVAL / 4)))
		OP_TRY(step(recorder));
	let_go_of_files(recorder);
	return recorder->options.is_durable ? op_session_dir_sync(recorder->options.dir) : NULL;
}

struct op_error *op_recorder_dump(struct op_recorder *recorder)
{
	struct op_source *source = recorder->lane.source;
	if (source->ops->hurry)
		source->ops->hurry(source);
	OP_TRY(settle_samples(recorder));
	OP_TRY(op_crew_flush(recorder->crew, recorder->options.is_durable));
	OP_TRY(op_off_cpu_flush(recorder->off_cpu, recorder->options.is_durable));
	return await_copies(recorder);
}

struct op_error *op_recorder_end_segment(struct op_recorder *recorder)
{
	OP_TRY(op_recorder_dump(recorder));
	OP_TRY(op_off_cpu_end_segment(recorder->off_cpu));
	return op_crew_end_segment(recorder->crew, (struct op_cpu_use){ 0 });
}

struct op_error *op_recorder_stop(struct op_recorder *recorder)
{
	struct op_lane *lane = &recorder->lane;
	if (recorder->has_stopped)
		return NULL;
	recorder->has_stopped = true;
	return lane->source->ops->stop(lane->source, recorder->sink);
}

struct op_error *op_recorder_finish(struct op_recorder *recorder, const struct op_cpu_use *use)
{
	struct op_lane *lane = &recorder->lane;
	OP_TRY(op_recorder_stop(recorder));
	lane->attributor.now = UINT64_MAX; // No further record will come.
	OP_TRY(settle_samples(recorder));
	OP_TRY(op_crew_end_segment(recorder->crew, use ? *use : (struct op_cpu_use){ 0 }));
	OP_TRY(op_off_cpu_finish(recorder->off_cpu));
	return await_copies(recorder);
}

bool op_recorder_list_kept(const struct op_recorder *recorder, struct op_strings *names)
{
	return op_image_table_list_kept(recorder->images, names) &&
	       op_jit_table_list_kept(recorder->jit, names);
}

bool op_recorder_is_exhausted(struct op_recorder *recorder)
{
	return recorder->lane.source->ops->is_exhausted(recorder->lane.source);
}

const struct op_totals *op_recorder_totals(struct op_recorder *recorder)
{
	recorder->totals = op_crew_totals(recorder->crew);
	return &recorder->totals;
}

const struct op_recording *op_recorder_recording(const struct op_recorder *recorder)
{
	return &recorder->lane.source->recording;
}
