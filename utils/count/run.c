#include "utils/count/run.h"

#include <inttypes.h>
#include <poll.h>

#include "daemon/source/perf_probe.h"
#include "libutil/file.h"

// Nothing tells of the end of a task that is not our child.
#define WATCH_INTERVAL (100 * OP_MILLISECOND)
#define LONGEST_WAIT_FOR_TURN (50 * OP_MILLISECOND)
// Some of a task's start and end is never counted.
#define UNSEEN_TIME (50 * OP_MILLISECOND)

struct run {
	const struct op_count_request *request;
	struct op_count_layout layout;
	struct op_gauges *gauges;
	struct op_readings readings;
	FILE *file; // NULL for stdout.
	bool has_warned;
	uint64_t watched; // The CPU time that the first event has covered.
};

static void run_release(struct run *run)
{
	op_gauges_free(run->gauges);
	op_readings_release(&run->readings);
	op_drop_file(&run->file);
}

void op_count_request_release(struct op_count_request *request)
{
	op_u32s_release(&request->target.ids);
	free(request->output_path);
}

static void warn_of_starvation(struct run *run)
{
	OP_VECTOR_FOR_EACH(reading, &run->readings) {
		// A thread may run too briefly for its turn to come.
		if (run->has_warned || reading->time.running ||
		    reading->time.enabled < LONGEST_WAIT_FOR_TURN)
			continue;
		op_notify(run->request->notices,
			  "warning: %s never had a counter, so its count says nothing; a "
			  "system-wide profiler may hold them all",
			  run->layout.setups->items[reading->event].event.name);
		run->has_warned = true;
	}
}

static struct op_error *write_table(struct run *run)
{
	FILE *out = run->file ? run->file : stdout;
	OP_TRY(op_gauges_read(run->gauges, &run->readings));
	OP_VECTOR_FOR_EACH(reading, &run->readings)
		run->watched += reading->event ? 0 : reading->time.enabled;
	op_write_counts(&run->layout, &run->readings, out);
	warn_of_starvation(run);
	if (fflush(out) == 0 && !ferror(out))
		return NULL;
	return op_error_advise(
		op_error_errno("cannot write to %s",
			       run->file ? run->request->output_path : "standard output"),
		"Check where it leads, and that there is room.");
}

static struct op_error *watch(struct run *run, struct op_supervisor *supervisor)
{
	const uint64_t interval = run->request->interval;
	uint64_t due = interval ? op_now(CLOCK_MONOTONIC) + interval : UINT64_MAX;
	for (uint64_t intervals = 0;;) {
		uint64_t now = op_now(CLOCK_MONOTONIC),
			 wait = OP_MIN(due - OP_MIN(due, now), WATCH_INTERVAL);
		struct pollfd signals = { .fd = supervisor->signals, .events = POLLIN };
		ppoll(&signals, 1, &(struct timespec){ .tv_nsec = (long)wait }, NULL);
		if (op_supervisor_is_over(supervisor, signals.revents,
					  op_gauges_have_ended(run->gauges)))
			break;
		now = op_now(CLOCK_MONOTONIC);
		if (!interval || now < due)
			continue;
		OP_TRY(write_table(run));
		if (++intervals == run->request->most_intervals) {
			op_supervisor_cut_short(supervisor);
			return NULL;
		}
		due += ((now - due) / interval + 1) *
		       interval; // We may have been stopped for several.
	}
	op_gauges_switch(run->gauges, false);
	return write_table(run);
}

static void describe_encodings(const struct op_event_setups *setups,
			       const struct op_notices *notices)
{
	for (const struct op_event_setup *setup = setups->items;
	     setup < setups->items + setups->count; setup++)
		for (const struct op_encoding *each = setup->encodings;
		     each < setup->encodings + setup->encoding_count; each++)
			op_notify(notices,
				  "%s is type %" PRIu32 ", config %#" PRIx64 ", config1 %#" PRIx64
				  "%s%s",
				  setup->event.name, each->type, each->config[0], each->config[1],
				  *each->pmu ? ", on " : "", each->pmu);
}

static struct op_error *plan(const struct op_count_request *request, bool *is_usage,
			     struct op_event_setups *ret)
{
	struct op_abilities can;
	OP_TRY(op_perf_probe(op_scope_of_mode(request->target.mode), OP_TO_COUNT, &can));
	OP_SCOPED(op_catalog) catalog = { 0 };
	struct op_error *err = op_plan_events(&request->specs, &catalog, &can, ret);
	*is_usage = err;
	OP_TRY(err);
	op_announce_plan(&request->specs, ret, &can, request->notices);
	if (request->is_verbose)
		describe_encodings(ret, request->notices);
	return NULL;
}

// The kernel takes the counters off a program that gains privileges.
static void warn_of_shortfall(const struct run *run, const struct op_supervisor *supervisor)
{
	uint64_t used = supervisor->command->cpu_use.total;
	if (supervisor->scope == OP_SCOPE_COMMAND && !supervisor->was_cut_short &&
	    !run->layout.setups->items[0].is_partial &&
	    run->watched + UNSEEN_TIME < used - used / 10)
		op_notify(run->request->notices,
			  "warning: the counts cover only %.0f%% of the %.2f s of CPU time used: "
			  "setuid programs go uncounted, and on some kernels the freeing of memory "
			  "at exit. --system-wide sees both",
			  100.0 * (double)run->watched / (double)used, op_seconds(used));
}

static struct op_error *launch_and_count(struct run *run, struct op_supervisor *supervisor)
{
	const struct op_count_request *request = run->request;
	OP_TRY(op_gauges_open(run->layout.setups, &request->target, request->notices,
			      &run->gauges));
	if (request->output_path && !(run->file = fopen(request->output_path, "we")))
		return op_error_advise(op_error_errno("cannot write to %s", request->output_path),
				       "Give another --output-file.");
	if (request->target.mode != OP_COUNT_COMMAND)
		op_gauges_switch(run->gauges, true);
	if (supervisor->command->pid)
		OP_TRY(op_command_launch(supervisor->command));
	else if (!request->most_intervals)
		op_notify(request->notices,
			  "to stop counting, press Ctrl-C or run: kill -SIGINT %d", getpid());
	return watch(run, supervisor);
}

struct op_error *op_count(struct op_count_request *request, bool *is_usage,
			  struct op_ending *ending)
{
	*is_usage = false;
	*ending = (struct op_ending){ 0 };
	struct op_event_setups setups;
	OP_TRY(plan(request, is_usage, &setups));
	OP_SCOPED(op_command) command = { 0 };
	if (request->command->list.count)
		OP_TRY(op_command_fork(&command, request->command, NULL));
	OP_AUTO_FREE char *path = NULL;
	if (request->target.mode == OP_COUNT_COMMAND)
		OP_TRY_ALLOC(op_u32s_push(&request->target.ids, command.pid) &&
			     (path = op_command_path(&command)));
	op_allow_all_descriptors();
	OP_SCOPED(op_supervisor) supervisor;
	OP_TRY(op_supervisor_open(&supervisor, op_scope_of_mode(request->target.mode), &command));

	OP_SCOPED(run) run = { .request = request,
			       .layout = { .specs = &request->specs,
					   .setups = &setups,
					   .mode = request->target.mode,
					   .command_path = path,
					   .is_separated = request->is_separated,
					   .is_brief = request->is_brief,
					   .has_intervals = request->interval } };
	struct op_error *err = launch_and_count(&run, &supervisor);
	*ending = op_supervisor_finish(&supervisor);
	if (!err)
		warn_of_shortfall(&run, &supervisor);
	return err;
}
