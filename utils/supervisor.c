#include "utils/supervisor.h"

#include <sys/signalfd.h>

#include "libutil/signals.h"

#define TIME_TO_END (5 * OP_SECOND)
#define WAIT_MILLISECONDS 100

struct op_error *op_supervisor_open(struct op_supervisor *supervisor, enum op_scope scope,
				    struct op_command *command)
{
	// A shell starts its background jobs with SIGINT ignored. `kill -SIGINT` must work even so.
	*supervisor =
		(struct op_supervisor){ .scope = scope,
					.command = command,
					.signals = -1,
					.command_ignores_interrupt = op_signal_is_ignored(SIGINT) };
	int signals[8] = { SIGCHLD, SIGINT, SIGTERM };
	size_t count = 3;
	if (!op_signal_is_ignored(SIGHUP)) // As under nohup.
		signals[count++] = SIGHUP;
	if (scope == OP_SCOPE_COMMAND) {
		signals[count++] = SIGQUIT;
		signals[count++] = SIGUSR1;
		signals[count++] = SIGUSR2;
	}
	return op_signals_open(signals, &supervisor->signals);
}

void op_supervisor_release(struct op_supervisor *supervisor)
{
	if (supervisor->command)
		op_close(&supervisor->signals);
}

static void ask_command_to_end(struct op_supervisor *supervisor, int signal)
{
	op_command_signal(supervisor->command, signal);
	if (!supervisor->kill_at)
		supervisor->kill_at = op_now(CLOCK_MONOTONIC) + TIME_TO_END;
}

static void pass_to_command(struct op_supervisor *supervisor, const struct signalfd_siginfo *info)
{
	int signal = (int)info->ssi_signo;
	supervisor->saw_interrupt_key |= signal == SIGINT && info->ssi_code == SI_KERNEL;
	// The terminal's keys reach the command too, and it may want to live on. A hang-up goes
	// only to the session's leader.
	if (info->ssi_code == SI_KERNEL && signal != SIGHUP)
		return;
	// The command signalled its own process group, or its parent.
	if ((pid_t)info->ssi_pid == supervisor->command->pid)
		return;
	if (signal == SIGINT)
		ask_command_to_end(supervisor,
				   supervisor->command_ignores_interrupt ? SIGTERM : SIGINT);
	else
		op_command_signal(supervisor->command, signal);
}

// Gives whether a signal asks to end the recording now.
static bool take_signals(struct op_supervisor *supervisor)
{
	bool must_end = false;
	struct signalfd_siginfo info;
	while (read(supervisor->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGCHLD && supervisor->scope == OP_SCOPE_COMMAND)
			pass_to_command(supervisor, &info);
		else if (info.ssi_signo != SIGCHLD)
			must_end = true;
	}
	return must_end;
}

static void kill_if_overdue(const struct op_supervisor *supervisor)
{
	if (supervisor->kill_at && op_now(CLOCK_MONOTONIC) >= supervisor->kill_at)
		op_command_signal(supervisor->command, SIGKILL);
}

struct op_error *op_supervise(struct op_supervisor *supervisor, struct op_recorder *recorder)
{
	bool has_command = supervisor->command->pid;
	for (;;) {
		struct pollfd signals = { .fd = supervisor->signals, .events = POLLIN };
		OP_TRY(op_recorder_run(recorder, &signals, 1));
		if ((signals.revents && take_signals(supervisor)) ||
		    (supervisor->scope == OP_SCOPE_PROCESSES &&
		     op_recorder_is_exhausted(recorder))) {
			supervisor->was_cut_short = true;
			return NULL;
		}
		if (signals.revents && has_command && op_command_has_ended(supervisor->command))
			return NULL;
		kill_if_overdue(supervisor);
	}
}

void op_supervisor_await_command(struct op_supervisor *supervisor)
{
	if (supervisor->scope != OP_SCOPE_COMMAND)
		ask_command_to_end(supervisor, SIGTERM);
	while (!op_command_has_ended(supervisor->command)) {
		poll(&(struct pollfd){ .fd = supervisor->signals, .events = POLLIN }, 1,
		     WAIT_MILLISECONDS);
		take_signals(supervisor);
		kill_if_overdue(supervisor);
	}
}
