#include "libdb/session_dir_private.h"

#include <inttypes.h>
#include <sys/file.h>

#include "libutil/file.h"

#define WRITER_LOCK "writer.lock"
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

struct op_error *op_advise_on_session_dir(struct op_error *err)
{
	return op_error_advise(
		err, "Check its owner and free space, or choose another with --session-dir.");
}

static struct op_error *open_subdirectory(const struct op_session_dir *dir, int parent,
					  const char *name, int *ret)
{
	bool is_new = mkdirat(parent, name, 0700) == 0;
	OP_AUTO_FD int fd =
		is_new || errno == EEXIST ? openat(parent, name, DIRECTORY_FLAGS | O_NOFOLLOW) : -1;
	if (fd < 0 ||
	    ((is_new || dir->access.is_enforced) &&
	     !op_access_apply(&dir->access, fd, dir->access.directory_mode)) ||
	    faccessat(fd, ".", W_OK, AT_EACCESS))
		return op_advise_on_session_dir(
			op_error_errno("cannot use the directory %s under %s", name, dir->path));
	*ret = op_take_fd(&fd);
	return NULL;
}

static int open_own_file(const struct op_session_dir *dir, int parent, const char *name, int flags,
			 mode_t mode)
{
	flags |= O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	OP_AUTO_FD int fd = openat(parent, name, flags | O_CREAT | O_EXCL, 0600);
	bool is_new = fd >= 0;
	if (!is_new && errno == EEXIST && !(flags & O_EXCL))
		fd = openat(parent, name, flags);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return -1;
	if (!S_ISREG(status.st_mode) || status.st_nlink > 1) {
		errno = EPERM; // It may be somebody else's file, planted here.
		return -1;
	}
	return (is_new || dir->access.is_enforced) && !op_access_apply(&dir->access, fd, mode) ?
		       -1 :
		       op_take_fd(&fd);
}

static struct op_error *lock(struct op_session_dir *dir)
{
	dir->lock_fd = open_own_file(dir, dir->fd, WRITER_LOCK, O_RDWR, 0600);
	if (dir->lock_fd >= 0 && flock(dir->lock_fd, LOCK_EX | LOCK_NB) == 0)
		return NULL;
	if (errno != EWOULDBLOCK)
		return op_advise_on_session_dir(
			op_error_errno("cannot write to the session directory %s", dir->path));
	return op_error_advise(
		op_error_new(EBUSY, "another operf or oprofiled is recording in %s", dir->path),
		"Let it finish, or choose another directory with --session-dir.");
}

struct op_error *op_session_dir_open(const char *path, const struct op_access *access,
				     struct op_session_dir **ret)
{
	OP_AUTO(op_session_dir) *dir = malloc(sizeof(*dir));
	OP_TRY_ALLOC(dir);
	*dir = (struct op_session_dir){
		.path = op_absolute_path(path),
		.fd = -1,
		.lock_fd = -1,
		.access = *access,
		.budget = op_image_budget_new(),
	};
	OP_TRY_ALLOC(dir->budget);
	bool is_new = dir->path && mkdir(dir->path, 0700) == 0;
	if (is_new || (dir->path && errno == EEXIST))
		dir->fd = open(dir->path, DIRECTORY_FLAGS | (is_new ? O_NOFOLLOW : 0));
	// Anyone may look into the daemon's, to be told how to get further.
	if (dir->fd < 0 ||
	    (is_new && !op_access_apply(access, dir->fd,
					access->is_enforced ? 0755 : access->directory_mode)))
		return op_advise_on_session_dir(
			op_error_errno("cannot use %s as the session directory", path));
	OP_TRY(lock(dir));
	OP_TRY(op_session_dir_finish_reset(dir));
	dir->is_unused = is_new;
	*ret = OP_TAKE(dir);
	return NULL;
}

struct op_error *op_session_dir_drop_staged(struct op_session_dir *dir)
{
	OP_AUTO_FD int samples = -1;
	OP_TRY(op_session_dir_part(dir, OP_SAMPLES_DIR, &samples));
	return op_remove_tree(samples, OP_STAGED_SESSION);
}

// An empty directory left behind would hide the daemon's sessions from reports.
static void remove_unused(const struct op_session_dir *dir)
{
	op_error_free(op_remove_tree(dir->fd, OP_SAMPLES_DIR));
	op_error_free(op_remove_tree(dir->fd, OP_IMAGES_DIR));
	unlinkat(dir->fd, WRITER_LOCK, 0);
	rmdir(dir->path);
}

void op_session_dir_free(struct op_session_dir *dir)
{
	if (!dir)
		return;
	if (dir->is_staging)
		op_error_free(op_session_dir_drop_staged(dir));
	if (dir->is_staging && dir->is_unused)
		remove_unused(dir);
	op_close(&dir->lock_fd);
	op_close(&dir->fd);
	op_image_budget_unref(dir->budget);
	free(dir->path);
	free(dir);
}

const char *op_session_dir_path(const struct op_session_dir *dir)
{
	return dir->path;
}

int op_session_dir_fd(const struct op_session_dir *dir)
{
	return dir->fd;
}

const struct op_access *op_session_dir_access(const struct op_session_dir *dir)
{
	return &dir->access;
}

struct op_image_budget *op_session_dir_budget(const struct op_session_dir *dir)
{
	return dir->budget;
}

int op_session_dir_find(const struct op_session_dir *dir, const char *session)
{
	OP_AUTO_FD int samples = openat(dir->fd, OP_SAMPLES_DIR, DIRECTORY_FLAGS | O_NOFOLLOW);
	return samples < 0 ? -1 : openat(samples, session, DIRECTORY_FLAGS | O_NOFOLLOW);
}

struct op_error *op_session_dir_sync(const struct op_session_dir *dir)
{
	OP_AUTO_FD int images = openat(dir->fd, OP_IMAGES_DIR, DIRECTORY_FLAGS | O_NOFOLLOW);
	OP_AUTO_FD int samples = openat(dir->fd, OP_SAMPLES_DIR, DIRECTORY_FLAGS | O_NOFOLLOW);
	OP_AUTO_FD int current = op_session_dir_find(dir, OP_CURRENT_SESSION);
	const int parts[] = { images, current, samples, dir->fd };
	for (size_t i = 0; i < OP_COUNT(parts); i++)
		// EINVAL is a filesystem's way to say that it cannot sync a directory.
		if (parts[i] >= 0 && fsync(parts[i]) && errno != EINVAL)
			return op_advise_on_session_dir(
				op_error_errno("cannot sync %s", dir->path));
	return NULL;
}

struct op_error *op_session_dir_new_draft(const struct op_session_dir *dir, int session, int *ret)
{
	unlinkat(session, OP_SESSION_DRAFT, 0);
	*ret = open_own_file(dir, session, OP_SESSION_DRAFT, O_WRONLY | O_EXCL,
			     dir->access.file_mode);
	return *ret < 0 ? op_error_errno("cannot make a file in %s", dir->path) : NULL;
}

struct op_error *op_session_dir_part(struct op_session_dir *dir, const char *name, int *ret)
{
	return open_subdirectory(dir, dir->fd, name, ret);
}

// By name each time: scripts remove and rename sessions under a running daemon.
struct op_error *op_session_dir_open_session(struct op_session_dir *dir, const char *name, int *ret)
{
	OP_AUTO_FD int samples = -1;
	OP_TRY(op_session_dir_part(dir, OP_SAMPLES_DIR, &samples));
	return open_subdirectory(dir, samples, name, ret);
}

// Names keep their order even if the clock is set back, which is all that orders two boots.
static uint64_t next_number(int session, const char *path, uint64_t least)
{
	OP_SCOPED(op_strings) names = { 0 };
	op_error_free(op_list_directory(session, path, &names));
	OP_VECTOR_FOR_EACH(name, &names.list)
		if (op_ends_with(*name, OP_SEGMENT_SUFFIX))
			least = OP_MAX(least, strtoull(*name, NULL, 10) + 1);
	return least;
}

struct op_segment_name op_name_segment(uint64_t number, const struct op_segment_id *id)
{
	struct op_cursor id_bytes = { .data = id->bytes, .size = sizeof(id->bytes) };
	struct op_segment_name name;
	snprintf(name.text, sizeof(name.text), "%013" PRIu64 "-%08" PRIx32 OP_SEGMENT_SUFFIX,
		 number, be32toh(op_cursor_u32(&id_bytes)));
	return name;
}

struct op_error *op_session_dir_new_segment(struct op_session_dir *dir, uint64_t wall,
					    const struct op_segment_id *id, int *ret)
{
	OP_AUTO_FD int session = -1;
	OP_TRY(op_session_dir_open_session(
		dir, dir->is_staging ? OP_STAGED_SESSION : OP_CURRENT_SESSION, &session));
	uint64_t number = next_number(session, ".", wall / OP_MILLISECOND);
	if (dir->is_staging && dir->is_appending)
		number = next_number(session, "../" OP_CURRENT_SESSION, number);
	*ret = open_own_file(dir, session, op_name_segment(number, id).text,
			     O_WRONLY | O_APPEND | O_EXCL, dir->access.file_mode);
	if (*ret < 0)
		return op_advise_on_session_dir(
			op_error_errno("cannot make a segment in %s", dir->path));
	// Without the lock, a reader merely takes the segment for an incomplete one.
	fcntl(*ret, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_whence = SEEK_SET });
	return NULL;
}

struct op_error *op_session_dir_open_log(struct op_session_dir *dir, const char *name, int *ret)
{
	OP_AUTO_FD int samples = -1;
	OP_TRY(op_session_dir_part(dir, OP_SAMPLES_DIR, &samples));
	*ret = open_own_file(dir, samples, name, O_WRONLY | O_APPEND, dir->access.file_mode);
	return *ret < 0 ? op_advise_on_session_dir(op_error_errno(
				  "cannot write %s/" OP_SAMPLES_DIR "/%s", dir->path, name)) :
			  NULL;
}

static struct op_error *refresh_session(const struct op_session_dir *dir, int samples,
					const char *name)
{
	struct stat status;
	if (fstatat(samples, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISDIR(status.st_mode) ||
	    status.st_uid != geteuid())
		return NULL;
	OP_AUTO_FD int session = -1;
	OP_SCOPED(op_strings) files = { 0 };
	OP_TRY(open_subdirectory(dir, samples, name, &session));
	OP_TRY(op_list_directory(session, ".", &files));
	OP_VECTOR_FOR_EACH(file, &files.list)
		if (op_ends_with(*file, OP_SEGMENT_SUFFIX) || op_is_upkeeps_file(*file))
			op_close(&(int){ open_own_file(dir, session, *file, O_RDONLY,
						       dir->access.file_mode) });
	return NULL;
}

struct op_error *op_session_dir_refresh_access(struct op_session_dir *dir)
{
	OP_AUTO_FD int samples = -1;
	OP_SCOPED(op_strings) sessions = { 0 };
	OP_TRY(op_session_dir_part(dir, OP_SAMPLES_DIR, &samples));
	OP_TRY(op_list_directory(samples, ".", &sessions));
	OP_VECTOR_FOR_EACH(session, &sessions.list)
		OP_TRY(refresh_session(dir, samples, *session));
	return NULL;
}
