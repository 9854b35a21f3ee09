// Who may read what a recorder writes.
#pragma once

#include <sys/stat.h>

#include "libutil/error.h"

#define OP_GROUP "oprofile"
#define OP_NO_ID ((unsigned int)-1)
#define OP_READER_GROUPS 64

/** Someone whose right to a file decides whether its copy is shared. */
struct op_reader {
	uid_t uid; // OP_NO_ID for anyone at all.
	gid_t groups[OP_READER_GROUPS];
	int group_count;
};

struct op_access {
	uid_t uid; // Whom new files go to, or OP_NO_ID to leave that.
	gid_t gid;
	mode_t directory_mode, file_mode;
	mode_t copy_mode; // For a copy of a file that `reader` may read. Others stay the writer's.
	bool is_enforced; // The modes override the umask, and apply to directories already there.
	struct op_reader reader;
};

/** For root, and the group oprofile if it exists. */
struct op_access op_access_for_daemon(void);
/** For the user, who under sudo is the one that called it. A whole system's samples are private. */
struct op_access op_access_for_user(bool is_system_wide);

/** Give a new file or directory its owner and mode. */
OP_MUST_CHECK bool op_access_apply(const struct op_access *access, int fd, mode_t mode);
/** Whether `reader` could open the file `fd` by the absolute `path`. */
bool op_reader_may_open(const struct op_reader *reader, const char *path, int fd);
/** Add how to get at the daemon's sessions to a "permission denied". Passes others through. */
struct op_error *op_advise_on_access(struct op_error *err);
