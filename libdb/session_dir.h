// A session directory, held by the one process that may write to it.
// Everything below it is reached by descriptor and through no link, since root may be writing in
// a directory that another user owns.
#pragma once

#include "libdb/access.h"
#include "libdb/image_budget.h"
#include "libdb/layout.h"
#include "libdb/model.h"
#include "libutil/notice.h"

struct op_session_dir;

/** Make `path` if its parent exists, and lock it. The error's code is EBUSY if it is in use. */
struct op_error *op_session_dir_open(const char *path, const struct op_access *access,
				     struct op_session_dir **ret);
/** Also drops a session that was staged and never committed. Accepts NULL. */
void op_session_dir_free(struct op_session_dir *dir);
OP_DEFINE_AUTO(op_session_dir)

const char *op_session_dir_path(const struct op_session_dir *dir);
int op_session_dir_fd(const struct op_session_dir *dir); // Borrowed.
const struct op_access *op_session_dir_access(const struct op_session_dir *dir);
/** Open OP_SAMPLES_DIR or OP_IMAGES_DIR, making it if it is missing. */
struct op_error *op_session_dir_part(struct op_session_dir *dir, const char *name, int *ret);
struct op_image_budget *op_session_dir_budget(const struct op_session_dir *dir); // Borrowed.

/** Open a session's directory if it is there, or give -1. */
int op_session_dir_find(const struct op_session_dir *dir, const char *session);
/** An empty OP_SESSION_DRAFT in that directory, to be renamed when it is whole. */
struct op_error *op_session_dir_new_draft(const struct op_session_dir *dir, int session, int *ret);

struct op_segment_name {
	char text[48];
};
struct op_segment_name op_name_segment(uint64_t number, const struct op_segment_id *id);

/** A new file in the current or staged session, marked as being written while *ret is open. */
struct op_error *op_session_dir_new_segment(struct op_session_dir *dir, uint64_t wall,
					    const struct op_segment_id *id, int *ret);
/** Open a log in OP_SAMPLES_DIR, to append to. */
struct op_error *op_session_dir_open_log(struct op_session_dir *dir, const char *name, int *ret);

/** Apply the access to the sessions that this user recorded earlier: a group may be new. */
struct op_error *op_session_dir_refresh_access(struct op_session_dir *dir);

/** Put new segments aside, so that a recording that never starts changes no session. */
struct op_error *op_session_dir_stage(struct op_session_dir *dir, bool append);
/** Add the staged segments to `current`, which first becomes `previous` unless appending. */
struct op_error *op_session_dir_commit(struct op_session_dir *dir,
				       const struct op_notices *notices);

/** Delete the samples of `current`. If that is killed, the next opening finishes it. */
struct op_error *op_session_dir_reset(struct op_session_dir *dir);
/** Rename `current`. */
struct op_error *op_session_dir_save(struct op_session_dir *dir, const char *name);
/** Make the files' names outlast a power cut. Their contents are for their writers to sync. */
struct op_error *op_session_dir_sync(const struct op_session_dir *dir);
