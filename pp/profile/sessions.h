// Finds the session directory or archive, and the files of the sessions that a spec names.
#pragma once

#include "libdb/segment_index.h"
#include "libutil/notice.h"
#include "pp/profile/spec.h"

struct op_session {
	const char *name, *path;
	const char *store; // The image store that goes with it.
};
OP_DEFINE_VECTOR(op_session_list, struct op_session)

struct op_session_file {
	const char *path;
	const char *name; // The end of the path, from the session's directory on.
	uint32_t session;
	// Of a segment:
	const struct op_indexed_segment *indexed;
	struct op_period range; // The wall times that the spec selects in it.
};
OP_DEFINE_VECTOR(op_session_files, struct op_session_file)

/** A zeroed one is empty. */
struct op_sessions {
	bool is_for_boot; // Set by the caller, before it finds them.
	char *dir;
	char *archive; // Absolute; NULL for none.
	struct op_session_list list;
	struct op_segment_index index; // Of all their segments.
	struct op_time_range range;
	struct op_session_files segments;  // Those that count within the range, oldest first.
	struct op_session_files originals; // The original OProfile's sample files.
	struct op_strings strings;
};

/**
 * `dir` is NULL to look in the usual places. A notice then says where, and calls the place `role`
 * unless that is NULL. That no file is there is an error.
 */
struct op_error *op_sessions_find(struct op_sessions *sessions, const char *dir, const char *role,
				  const struct op_spec *spec, const struct op_notices *notices);
/** Only its first step, which sets `dir` and `archive`. */
struct op_error *op_sessions_settle_dir(struct op_sessions *sessions, const char *dir,
					const char *role, const struct op_spec *spec,
					const struct op_notices *notices);
void op_sessions_release(struct op_sessions *sessions);
/** Open what the spec selects of a segment. The errors are op_segment_open()'s. */
struct op_error *op_session_file_open(const struct op_session_file *file, struct op_segment **ret);
