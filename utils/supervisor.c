#include "utils/supervisor.h"

#include <poll.h>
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
		supervisor->was_asked_to_end |=
			info.ssi_signo != SIGCHLD && info.ssi_signo != SIGUSR1 &&
			info.ssi_signo != SIGUSR2 &&
			(!info.ssi_pid || (pid_t)info.ssi_pid != supervisor->command->pid);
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

bool op_supervisor_is_over(struct op_supervisor *supervisor, bool has_signals,
			   bool target_has_ended)
{
	if ((has_signals && take_signals(supervisor)) || target_has_ended) {
		op_supervisor_cut_short(supervisor);
		return true;
	}
	if (has_signals && supervisor->command->pid && op_command_has_ended(supervisor->command))
		return true;
	kill_if_overdue(supervisor);
	return false;
}

void op_supervisor_cut_short(struct op_supervisor *supervisor)
{
	supervisor->was_cut_short = true;
}

static void await_command(struct op_supervisor *supervisor)
{
	if (supervisor->scope != OP_SCOPE_COMMAND || supervisor->was_cut_short)
		ask_command_to_end(supervisor, SIGTERM);
	while (!op_command_has_ended(supervisor->command)) {
		poll(&(struct pollfd){ .fd = supervisor->signals, .events = POLLIN }, 1,
		     WAIT_MILLISECONDS);
		take_signals(supervisor);
		kill_if_overdue(supervisor);
	}
}

struct op_ending op_supervisor_finish(struct op_supervisor *supervisor)
{
	const struct op_command *command = supervisor->command;
	if (command->is_released)
		await_command(supervisor);
	if (supervisor->was_cut_short)
		return (struct op_ending){ 0 };
	return (struct op_ending){ command->status, command->killed_by,
				   supervisor->saw_interrupt_key && command->killed_by == SIGINT };
}

int op_ending_status(const struct op_ending *ending)
{
	// A shell ends its script on Ctrl-C only if what it was running died of it.
	if (ending->died_of_interrupt_key) {
		sigset_t interrupt;
		sigemptyset(&interrupt);
		sigaddset(&interrupt, SIGINT);
		signal(SIGINT, SIG_DFL);
		sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
		raise(SIGINT);
	}
	return ending->status;
}
