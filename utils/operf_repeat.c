#include "utils/operf_repeat.h"

#include <inttypes.h>
#include <poll.h>

// `offset` is where a file stood at the start, or -1 for anything else.
static void renew_input(off_t offset, const struct op_notices *notices)
{
	struct pollfd input = { .fd = STDIN_FILENO };
	if (offset >= 0)
		lseek(STDIN_FILENO, offset, SEEK_SET);
	else if (poll(&input, 1, 0) > 0 && (input.revents & POLLHUP))
		op_notify(notices,
			  "warning: standard input is a pipe, so only the first run got it; "
			  "redirect it from a file, which each run reads from the start");
}

// Between two runs, nobody reads the signals, and they stay blocked.
static bool is_asked_to_end(void)
{
	sigset_t pending;
	sigpending(&pending);
	return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP) || sigismember(&pending, SIGQUIT);
}

// Why the run is unlike a whole one; or NULL.
static const char *flaw_of(const struct op_run_outcome *outcome, int first_status)
{
	if (outcome->was_interrupted || outcome->ending.killed_by)
		return "was cut short";
	// Some commands, such as diff, end with a status of their own each time.
	return outcome->ending.status != first_status ? "ended with another status than the first" :
							NULL;
}

static struct op_error *run_all(struct op_run_request *request, struct op_run_outcome *outcome)
{
	off_t input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
	request->run = 1;
	OP_TRY(op_run(request, outcome));
	int first_status = outcome->ending.status;
	request->append = true;
	while (request->run < request->runs && !flaw_of(outcome, first_status) &&
	       !is_asked_to_end()) {
		request->run++;
		renew_input(input_offset, request->run == 2 ? request->notices : NULL);
		struct op_error *err = op_run(request, outcome);
		outcome->has_started = true;
		OP_TRY(op_error_within(err, "run %" PRIu32 " of %" PRIu32, request->run,
				       request->runs));
	}
	const char *flaw = flaw_of(outcome, first_status);
	if (flaw)
		op_notify(request->notices,
			  "warning: run %" PRIu32
			  " %s. It is in the session, and will skew a comparison",
			  request->run, flaw);
	if (request->run < request->runs)
		op_notify(request->notices,
			  "warning: only %" PRIu32 " of the %" PRIu32 " runs were made",
			  request->run, request->runs);
	return NULL;
}

struct op_error *op_run_repeatedly(struct op_run_request *request, struct op_run_outcome *outcome)
{
	struct op_inheritance inheritance = op_inheritance_now();
	request->inheritance = &inheritance;
	struct op_error *err = run_all(request, outcome);
	request->inheritance = NULL;
	return err;
}
