// What the two halves of session_dir.h share.
#pragma once

#include "libdb/session_dir.h"

#define OP_STAGED_SESSION ".staged"

struct op_session_dir {
	char *path;
	int fd, lock_fd;
	struct op_access access;
	struct op_image_budget *budget;
	bool is_staging, is_appending;
	bool is_unused; // We made the directory, and nothing has been recorded in it.
};

struct op_error *op_advise_on_session_dir(struct op_error *err);
/** Open a session's directory, making it if it is missing. */
struct op_error *op_session_dir_open_session(struct op_session_dir *dir, const char *name,
					     int *ret);
struct op_error *op_session_dir_drop_staged(struct op_session_dir *dir);
/** If one was killed. */
struct op_error *op_session_dir_finish_reset(struct op_session_dir *dir);
