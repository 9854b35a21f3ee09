// Makes a session from perf.data or folded stacks. If it fails, no session has changed.
#pragma once

#include "daemon/trace.h"
#include "libop/settings.h"

struct op_import_request {
	const char *input;
	struct op_settings settings;
	bool append;
	unsigned int trace_topics;
	const struct op_notices *notices;
};

struct op_error *op_import(const struct op_import_request *request);
