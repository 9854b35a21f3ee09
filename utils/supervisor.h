// Decides when a run of operf or ocount is over, and what each signal means for its command.
#pragma once

#include "libutil/clock.h"
#include "utils/command.h"

struct op_supervisor {
	enum op_scope scope;
	struct op_command *command; // It may have no process.
	int signals;
	bool command_ignores_interrupt;
	bool saw_interrupt_key;
	bool was_asked_to_end; // By a signal, whatever the command made of it.
	bool was_cut_short;    // We ended the run before the command's end.
	uint64_t kill_at;      // When a command that was asked to end is killed, or 0.
};

struct op_error *op_supervisor_open(struct op_supervisor *supervisor, enum op_scope scope,
				    struct op_command *command);
void op_supervisor_release(struct op_supervisor *supervisor);

/** How the command ended. All is 0 if there was none, or if we cut it short. */
struct op_ending {
	int status;    // As a shell gives it.
	int killed_by; // A signal, or 0.
	bool died_of_interrupt_key;
};

/** Call it whenever `signals` is readable, and several times a second. */
bool op_supervisor_is_over(struct op_supervisor *supervisor, bool has_signals,
			   bool target_has_ended);
/** End the run, and the command with it. */
void op_supervisor_cut_short(struct op_supervisor *supervisor);
/** Return when the command is gone. A profiled one runs to its end; any other is ended. */
struct op_ending op_supervisor_finish(struct op_supervisor *supervisor);
/** Our own exit status. If the command died of Ctrl-C, so do we, and this does not return. */
int op_ending_status(const struct op_ending *ending);
