// What --verbose shows of the recorder's work.
#pragma once

#include "libutil/notice.h"

enum op_trace_topic {
	OP_TRACE_RECORDS = 1, // Forks, execs, mappings and exits.
	OP_TRACE_SAMPLES = 2,
	OP_TRACE_STACKS = 4,
	OP_TRACE_FILES = 8, // Segments, and the images in them.
	OP_TRACE_FLUSHES = 16,
};

struct op_trace {
	unsigned int topics;
	const struct op_notices *notices;
};

/** The topics of a comma list in the original's words. */
struct op_error *op_trace_parse(const char *list, unsigned int *topics);

#define OP_TRACE(trace, topic, ...)                               \
	do {                                                      \
		if ((trace)->topics & (topic))                    \
			op_notify((trace)->notices, __VA_ARGS__); \
	} while (0)
