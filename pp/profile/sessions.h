// Finds the session directory, and the segments of the sessions that a spec names.
#pragma once

#include "libutil/notice.h"
#include "pp/profile/spec.h"

struct op_segment_file {
	const char *path;
	const char *store; // The image store that goes with it.
};
OP_DEFINE_VECTOR(op_segment_files, struct op_segment_file)

/** A zeroed one is empty. */
struct op_sessions {
	char *dir;
	struct op_segment_files segments;
	struct op_strings strings;
};

/** `dir` is NULL to look in the usual places. That no segment is there is an error. */
struct op_error *op_sessions_find(struct op_sessions *sessions, const char *dir,
				  const struct op_spec *spec, const struct op_notices *notices);
void op_sessions_release(struct op_sessions *sessions);
