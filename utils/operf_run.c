#include "utils/operf_run.h"

#include "daemon/recorder.h"
#include "daemon/run_log.h"
#include "libdb/causes.h"
#include "libdb/image_store.h"
#include "libop/vmlinux.h"
#include "libutil/file.h"
#include "libutil/progress.h"

static struct op_error *check_paths(const struct op_settings *settings)
{
	struct stat status;
	if (settings->session_dir && stat(settings->session_dir, &status))
		return op_error_advise(op_error_errno("cannot use %s as the session directory",
						      settings->session_dir),
				       "Make it first, with mkdir.");
	return settings->vmlinux ? op_vmlinux_must_exist(settings->vmlinux) : NULL;
}

static struct op_error *start_recorder(const struct op_run_request *request,
				       struct op_session_dir **dir, struct op_recorder **ret)
{
	const struct op_settings *settings = &request->settings;
	OP_ACTIVITY(starting, request->notices, .what = "Starting the profiler");
	OP_AUTO(op_source) *source = NULL;
	// Each run of --repeat would say the same.
	OP_TRY(op_source_open(settings, &request->target,
			      request->run > 1 ? NULL : request->notices, &source));
	source->recording.run = request->run;
	struct op_access access = op_access_for_user(request->target.scope == OP_SCOPE_SYSTEM);
	OP_TRY(op_session_dir_open(settings->session_dir ? settings->session_dir :
							   OP_LOCAL_SESSION_DIR,
				   &access, dir));
	OP_TRY(op_session_dir_stage(*dir, request->append));
	struct op_recorder_options options = { .settings = settings,
					       .dir = *dir,
					       .notices = request->notices,
					       .trace = { request->trace_topics,
							  request->notices } };
	return op_recorder_start(OP_TAKE(source), &options, ret);
}

static struct op_cpu_use cpu_use_of(const struct op_supervisor *supervisor,
				    struct op_recorder *recorder)
{
	if (supervisor->scope == OP_SCOPE_COMMAND)
		return supervisor->command->cpu_use;
	// An attached task's event runs for just as long as the task does.
	return (struct op_cpu_use){
		.total = supervisor->scope == OP_SCOPE_PROCESSES ?
				 op_recorder_totals(recorder)->first_event_running :
				 0
	};
}

static void sum_up(struct op_recorder *recorder, struct op_cpu_use use,
		   const struct op_notices *notices)
{
	const struct op_totals *totals = op_recorder_totals(recorder);
	uint64_t lost = op_lost_samples(totals->tallies);
	struct op_coverage coverage = op_coverage_of(op_recorder_recording(recorder), use,
						     totals->first_event_weight, lost);
	op_warn_of_losses(totals->tallies, totals->samples, notices);
	op_warn_of_shortfall(&coverage, totals->tallies, notices);
	if (!totals->samples && !lost)
		op_notify(notices, "warning: no sample was taken; opreport says why");
}

static struct op_error *supervise(struct op_supervisor *supervisor, struct op_recorder *recorder)
{
	struct pollfd signals;
	do {
		signals = (struct pollfd){ .fd = supervisor->signals, .events = POLLIN };
		OP_TRY(op_recorder_run(recorder, &signals, 1));
	} while (!op_supervisor_is_over(supervisor, signals.revents,
					supervisor->scope == OP_SCOPE_PROCESSES &&
						op_recorder_is_exhausted(recorder)));
	return NULL;
}

static struct op_error *record(const struct op_run_request *request,
			       struct op_supervisor *supervisor, struct op_session_dir *dir,
			       struct op_recorder *recorder)
{
	OP_AUTO_FD int log = -1;
	op_notify_error(request->notices, op_session_dir_open_log(dir, OP_OPERF_LOG, &log));
	op_log(log, "operf started");
	request->started(request);
	OP_TRY(supervise(supervisor, recorder));
	if (supervisor->scope == OP_SCOPE_COMMAND && !op_recorder_is_exhausted(recorder))
		op_notify(request->notices, "warning: the command left processes running, and the "
					    "profile ends without them; to follow them, use --pid");
	OP_ACTIVITY(finishing, request->notices, .what = "Finishing the profile");
	OP_TRY(op_recorder_stop(recorder));
	struct op_cpu_use use = cpu_use_of(supervisor, recorder);
	OP_AUTO(op_error) *err = op_recorder_finish(recorder, &use);
	op_log(log, "operf stopped");
	op_log_totals(log, op_recorder_totals(recorder));
	sum_up(recorder, use, request->notices);
	if (!err && op_recorder_totals(recorder)->tallies[OP_LOST_UNWRITTEN])
		err = op_error_advise(op_error_new(ENOSPC,
						   "part of the profile could not be written to %s",
						   op_session_dir_path(dir)),
				      "Free some space there, and record again.");
	return OP_TAKE(err);
}

static struct op_error *launch_and_record(const struct op_run_request *request,
					  struct op_supervisor *supervisor,
					  struct op_run_outcome *outcome)
{
	OP_AUTO(op_session_dir) *dir = NULL;
	OP_AUTO(op_recorder) *recorder = NULL;
	OP_TRY(start_recorder(request, &dir, &recorder));
	if (supervisor->command->pid)
		OP_TRY(op_command_launch(supervisor->command));
	OP_TRY(op_session_dir_commit(dir, request->notices));
	outcome->has_started = true;
	OP_TRY(record(request, supervisor, dir, recorder));
	OP_ACTIVITY(finishing, request->notices, .what = "Finishing the profile");
	op_recorder_free(OP_TAKE(recorder));
	op_notify_error(request->notices, op_image_store_prune(dir));
	return NULL;
}

struct op_error *op_run(struct op_run_request *request, struct op_run_outcome *outcome)
{
	*outcome = (struct op_run_outcome){ 0 };
	OP_TRY(check_paths(&request->settings));
	OP_SCOPED(op_command) command = { 0 };
	if (request->command->list.count)
		OP_TRY(op_command_fork(&command, request->command, request->inheritance));
	if (request->target.scope == OP_SCOPE_COMMAND) {
		OP_TRY_ALLOC(op_u32s_extend(&request->target.pids, 1));
		request->target.pids.items[0] = command.pid;
	}
	op_allow_all_descriptors(); // --pid needs some for each thread on each CPU.
	OP_SCOPED(op_supervisor) supervisor;
	OP_TRY(op_supervisor_open(&supervisor, request->target.scope, &command));

	struct op_error *err = launch_and_record(request, &supervisor, outcome);
	outcome->ending = op_supervisor_finish(&supervisor);
	outcome->was_interrupted = supervisor.was_asked_to_end || supervisor.was_cut_short;
	return err;
}
