// A command that is forked at once, and held back from its exec until all is ready. Forked that
// early, it has the signals, limits and descriptors that it would have had without us.
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "libdb/model.h"
#include "libutil/text.h"

struct op_command {
	pid_t pid; // 0 if there is none, or it has been reaped.
	const char *name;
	int channel;
	bool is_released;
	int status;    // As a shell gives it.
	int killed_by; // A signal, or 0.
	struct op_cpu_use cpu_use;
};

/** What a recording changes in our own process, and a command that is forked later would get. */
struct op_inheritance {
	sigset_t blocked, ignored;
	struct rlimit descriptors;
};

struct op_inheritance op_inheritance_now(void);

/** With no `inheritance`, it gets ours. */
struct op_error *op_command_fork(struct op_command *command, const struct op_strings *words,
				 const struct op_inheritance *inheritance);
/** Ends and reaps a command that was never released. */
void op_command_release(struct op_command *command);

/** A new string: the file that it will run, or its name if there is none. NULL if out of memory. */
char *op_command_path(const struct op_command *command);
/** Let it exec, and wait to hear whether it could. If not, `status` is 126 or 127. */
struct op_error *op_command_launch(struct op_command *command);
/** Whether it has ended; if so, it is reaped. */
bool op_command_has_ended(struct op_command *command);
void op_command_signal(const struct op_command *command, int signal);
