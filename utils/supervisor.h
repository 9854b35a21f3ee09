// Decides when an operf run is over, and what each signal means for its command.
#pragma once

#include "daemon/recorder.h"
#include "utils/command.h"

struct op_supervisor {
	enum op_scope scope;
	struct op_command *command; // It may have no process.
	int signals;
	bool command_ignores_interrupt;
	bool saw_interrupt_key;
	bool was_cut_short; // We ended a command that only set the length of the run.
	uint64_t kill_at;   // When a command that was asked to end is killed, or 0.
};

struct op_error *op_supervisor_open(struct op_supervisor *supervisor, enum op_scope scope,
				    struct op_command *command);
void op_supervisor_release(struct op_supervisor *supervisor);

/** Record until the run is over, or the recorder fails. */
struct op_error *op_supervise(struct op_supervisor *supervisor, struct op_recorder *recorder);
/** Return when the command is gone. A profiled one runs to its end; any other is ended. */
void op_supervisor_await_command(struct op_supervisor *supervisor);
