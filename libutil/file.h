// Whole files and directory trees. `dir` is a directory's descriptor, or AT_FDCWD.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "libutil/buffer.h"
#include "libutil/text.h"

/** Open a regular file to read. Anything else fails with EINVAL, and never blocks. */
int op_open_regular(int dir, const char *path);
struct op_fd_link {
	char path[40];
};
/** The path in /proc that stands for a descriptor. */
struct op_fd_link op_link_to(int fd);
/** Open for reading what `fd` refers to, though it be O_PATH. */
int op_reopen(int fd);
/** A new string: the path by which it can be opened now. NULL if there is none. */
char *op_path_of_fd(int fd);

static inline uint64_t op_size_on_disk(const struct stat *status)
{
	return OP_MAX((uint64_t)status->st_size, (uint64_t)status->st_blocks * 512);
}

/** Raise this process's limit on open files as far as it may. */
void op_allow_all_descriptors(void);

/** Append the rest of `fd` to `out`. A file of more than `limit` bytes is an error. */
struct op_error *op_read_all(int fd, const char *name, size_t limit, struct op_buffer *out);
struct op_error *op_read_file(int dir, const char *path, size_t limit, struct op_buffer *out);
/** The trimmed start of a small file such as a sysctl, or false. */
bool op_read_line(const char *path, char *line, size_t size);

/** False, with errno, unless every byte was written. */
OP_MUST_CHECK bool op_write_all(int fd, const void *data, size_t size);

/** A file that takes another's place once it is whole. A device or a pipe is written in place. */
struct op_draft {
	const char *path;
	char *target, *name; // Where links lead, and the draft beside that; or NULL.
};

/** `draft` starts zeroed, and borrows `path`. The caller closes *fd. */
struct op_error *op_draft_open(struct op_draft *draft, const char *path, mode_t mode, int *fd);
/** If it is not whole, errno must say why. */
struct op_error *op_draft_finish(struct op_draft *draft, bool is_whole);
/** Removes it, unless it was finished. */
void op_draft_release(struct op_draft *draft);
/** Write a file through a draft. */
struct op_error *op_replace_file(const char *path, const void *data, size_t size, mode_t mode);

/** Make `path` and any missing parent. */
struct op_error *op_make_directories(const char *path, mode_t mode);
/** The sorted names in a directory, without "." and "..". */
struct op_error *op_list_directory(int dir, const char *path, struct op_strings *names);
/** Remove `name` and all below it, following no link. A missing name is no error. */
struct op_error *op_remove_tree(int dir, const char *name);
/** A new string: `path` from the root, with links resolved if it exists. NULL on failure. */
char *op_absolute_path(const char *path);
