// One run of operf, from an untouched session directory to a finished session.
#pragma once

#include "daemon/source/source.h"
#include "utils/supervisor.h"

struct op_run_request {
	struct op_settings settings;	  // A session directory that is named must exist.
	struct op_target target;	  // With no pids for a command.
	const struct op_strings *command; // May be empty.
	bool append;
	uint32_t runs, run; // With --repeat: how many, and which this is, from 1. Otherwise 0.
	const struct op_inheritance *inheritance; // May be NULL.
	unsigned int trace_topics;
	const struct op_notices *notices;
	/** Called once sampling is on and the session is `current`. */
	void (*started)(const struct op_run_request *request);
};

struct op_run_outcome {
	bool has_started; // Earlier sessions are untouched unless this is set.
	bool was_interrupted;
	struct op_ending ending;
};

struct op_error *op_run(struct op_run_request *request, struct op_run_outcome *outcome);
