#include "utils/command.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include "libutil/file.h"
#include "libutil/signals.h"

#define STATUS_NOT_FOUND 127
#define STATUS_NOT_RUNNABLE 126
#define STATUS_SIGNALLED 128

struct op_inheritance op_inheritance_now(void)
{
	struct op_inheritance now;
	sigprocmask(SIG_BLOCK, NULL, &now.blocked);
	sigemptyset(&now.ignored);
	for (int number = 1; number < SIGRTMIN; number++)
		if (op_signal_is_ignored(number))
			sigaddset(&now.ignored, number);
	getrlimit(RLIMIT_NOFILE, &now.descriptors);
	return now;
}

static void inherit(const struct op_inheritance *inheritance)
{
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, sigismember(&inheritance->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &inheritance->blocked, NULL);
	setrlimit(RLIMIT_NOFILE, &inheritance->descriptors);
}

static _Noreturn void wait_and_exec(int channel, char *const *argv)
{
	char go;
	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
		_exit(EXIT_FAILURE);
	execvp(argv[0], argv);
	int code = errno;
	send(channel, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(code == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
}

struct op_error *op_command_fork(struct op_command *command, const struct op_strings *words,
				 const struct op_inheritance *inheritance)
{
	OP_AUTO_FREE char **argv = calloc(words->list.count + 1, sizeof(*argv));
	OP_TRY_ALLOC(argv);
	memcpy(argv, words->list.items, words->list.count * sizeof(*argv));
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return op_error_advise(op_error_errno("cannot start %s", argv[0]),
				       "Raise the limit that `ulimit -n` shows.");
	OP_AUTO_FD int ours = ends[0];
	OP_AUTO_FD int theirs = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return op_error_advise(op_error_errno("cannot start %s", argv[0]),
				       "Raise the limit that `ulimit -u` shows.");
	if (!pid) {
		close(ours);
		if (inheritance)
			inherit(inheritance);
		wait_and_exec(theirs, argv);
	}
	// If our caller ignores SIGCHLD, the kernel would throw the command's status away.
	signal(SIGCHLD, SIG_DFL);
	*command = (struct op_command){ .pid = pid, .name = argv[0], .channel = op_take_fd(&ours) };
	return NULL;
}

static void reap(struct op_command *command, int flags)
{
	int status;
	struct rusage usage;
	if (!command->pid || TEMP_FAILURE_RETRY(wait4(command->pid, &status, flags, &usage)) <= 0)
		return;
	command->pid = 0;
	command->killed_by = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	command->status =
		command->killed_by ? STATUS_SIGNALLED + command->killed_by : WEXITSTATUS(status);
	command->cpu_use.user = op_timeval_nanoseconds(usage.ru_utime);
	command->cpu_use.total = command->cpu_use.user + op_timeval_nanoseconds(usage.ru_stime);
}

void op_command_release(struct op_command *command)
{
	if (!command->pid || command->is_released)
		return;
	op_close(&command->channel);
	reap(command, 0);
}

char *op_command_path(const struct op_command *command)
{
	if (strchr(command->name, '/'))
		return op_absolute_path(command->name);
	const char *search = getenv("PATH");
	OP_AUTO_FREE char *dirs = strdup(search ? search : "/bin:/usr/bin"); // As execvp() has it.
	for (char *rest = dirs; rest;) {
		const char *dir = strsep(&rest, ":");
		OP_AUTO_FREE char *path = op_format("%s/%s", *dir ? dir : ".", command->name);
		struct stat status;
		if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
		    access(path, X_OK) == 0)
			return op_absolute_path(path);
	}
	return strdup(command->name);
}

struct op_error *op_command_launch(struct op_command *command)
{
	OP_AUTO_FD int channel = op_take_fd(&command->channel);
	command->is_released = true;
	int code = ESRCH;
	// A successful exec closes the other end.
	if (send(channel, "", 1, MSG_NOSIGNAL) == 1 &&
	    TEMP_FAILURE_RETRY(read(channel, &code, sizeof(code))) <= 0)
		return NULL;
	reap(command, 0);
	errno = code;
	struct op_error *err = op_error_errno("cannot run %s", command->name);
	if (code != ENOENT)
		return op_error_advise(err, "Check that it is a program for this machine, and that "
					    "you may execute it.");
	if (access(command->name, F_OK))
		return op_error_advise(err, "Check its spelling and your PATH.");
	if (strchr(command->name, '/'))
		return op_error_advise(err, "The file is there, so its interpreter is missing: "
					    "check its #! line or its dynamic loader.");
	return op_error_advise(err, "For the file in this directory, write ./%s.", command->name);
}

bool op_command_has_ended(struct op_command *command)
{
	reap(command, WNOHANG);
	return !command->pid;
}

void op_command_signal(const struct op_command *command, int signal)
{
	if (command->pid)
		kill(command->pid, signal);
}
