// The files of an archive. They are gathered aside, and replace an earlier archive only when all
// are there. Each `path` is one within the archive, and may come from anyone.
#pragma once

#include "libdb/layout.h"
#include "libop/settings.h"
#include "libutil/map.h"
#include "libutil/output_tree.h"
#include "pp/profile/sessions.h"

#define OP_ARCHIVED_IMAGES OP_DEFAULT_SESSION_DIR "/" OP_IMAGES_DIR
#define OP_ARCHIVED_SAMPLES OP_DEFAULT_SESSION_DIR "/" OP_SAMPLES_DIR

/** Until it is opened, it only takes note of what it is given. */
struct op_archive {
	const struct op_notices *notices;
	struct op_output_tree tree, stage;
	struct op_strings paths, sources;
	struct op_u32s are_private; // By path.
	struct op_name_map path_ids;
};

struct op_archived_file {
	const char *source;   // The new file is open to others only if this one is.
	const char *original; // What a listing gives in place of a source that is a copy of it; or
			      // NULL.
	bool is_private; // Whatever the source's mode.
	bool is_program;
	uint64_t mtime; // In place of the source's, unless 0.
};

struct op_archive op_archive_for(const struct op_notices *notices);
struct op_error *op_archive_open(struct op_archive *archive, const char *dir);
struct op_error *op_archive_commit(struct op_archive *archive);
/** Drops what was not committed. */
void op_archive_release(struct op_archive *archive);

/** Whether `path` has been given a file, or is kept for the archive's own. */
bool op_archive_has(const struct op_archive *archive, const char *path);
// Of several files for one path, these keep the first.
/** *ret stays as it is if there is nothing to write. */
struct op_error *op_archive_create(struct op_archive *archive, const char *path,
				   struct op_archived_file file, int *ret);
struct op_error *op_archive_write(struct op_archive *archive, const char *path,
				  struct op_archived_file file, const struct op_buffer *contents);
struct op_error *op_archive_copy(struct op_archive *archive, const char *path,
				 struct op_archived_file file, int from);
/** Passes over a missing file; and, with a warning, a link or one that cannot be read. */
struct op_error *op_archive_copy_if_there(struct op_archive *archive, const char *path,
					  const char *source);

const char *op_archived_name(const struct op_session *session);
/** A new string: where the file at `source`, which lies in the session, goes. */
char *op_archived_path(const struct op_session *session, const char *source);
