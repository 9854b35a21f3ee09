#include "libutil/file.h"

#include <dirent.h>
#include <sys/resource.h>

struct op_fd_link op_link_to(int fd)
{
	struct op_fd_link link;
	snprintf(link.path, sizeof(link.path), "/proc/self/fd/%d", fd);
	return link;
}

int op_reopen(int fd)
{
	return open(op_link_to(fd).path, O_RDONLY | O_CLOEXEC);
}

char *op_path_of_fd(int fd)
{
	return realpath(op_link_to(fd).path, NULL);
}

int op_open_regular(int dir, const char *path)
{
	OP_AUTO_FD int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return -1;
	if (S_ISREG(status.st_mode))
		return op_take_fd(&fd);
	errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
	return -1;
}

static struct op_error *too_large(const char *name, size_t limit)
{
	bool is_round = limit && limit % OP_MIB == 0;
	return op_error_new(EFBIG, "%s is larger than the limit of %zu %s", name,
			    is_round ? limit / (size_t)OP_MIB : limit, is_round ? "MB" : "bytes");
}

struct op_error *op_read_all(int fd, const char *name, size_t limit, struct op_buffer *out)
{
	// Only for large limits, since each file in sysfs claims to fill a page.
	struct stat status;
	if (limit >= OP_MIB && fstat(fd, &status) == 0 && (uint64_t)status.st_size > limit)
		return too_large(name, limit);
	for (size_t total = 0; total <= limit;) {
		size_t wanted = OP_MIN(OP_MAX(total, 4 * OP_KIB), OP_MIB);
		uint8_t *room = op_buffer_reserve(out, wanted);
		OP_TRY_ALLOC(room);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, wanted));
		if (got < 0)
			return op_error_errno("cannot read %s", name);
		op_buffer_commit(out, got);
		if (!got)
			return NULL;
		total += got;
	}
	return too_large(name, limit);
}

struct op_error *op_read_file(int dir, const char *path, size_t limit, struct op_buffer *out)
{
	OP_AUTO_FD int fd = op_open_regular(dir, path);
	return fd < 0 ? op_error_errno("cannot read %s", path) : op_read_all(fd, path, limit, out);
}

bool op_read_line(const char *path, char *line, size_t size)
{
	OP_AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : read(fd, line, size - 1);
	got -= got > 0 && line[got - 1] == '\n';
	line[OP_MAX(got, 0)] = 0;
	return got >= 0;
}

bool op_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
		if (wrote < 0)
			return false;
		done += wrote;
	}
	return true;
}

// A link such as /dev/stdout stands for a descriptor, whatever file is behind it.
static bool is_written_in_place(const char *path)
{
	struct stat link, target;
	return lstat(path, &link) == 0 && !S_ISREG(link.st_mode) &&
	       (stat(path, &target) || !S_ISREG(target.st_mode) || op_starts_with(path, "/dev/") ||
		op_starts_with(path, "/proc/"));
}

struct op_error *op_draft_open(struct op_draft *draft, const char *path, mode_t mode, int *fd)
{
	draft->path = path;
	if (is_written_in_place(path)) {
		*fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
		return *fd < 0 ? op_error_errno("cannot write %s", path) : NULL;
	}
	struct stat old;
	bool exists = stat(path, &old) == 0;
	draft->target = exists ? op_absolute_path(path) : strdup(path);
	OP_TRY_ALLOC(draft->target &&
		     (draft->name = op_format("%s.%d.tmp", draft->target, getpid())));
	unlink(draft->name);
	*fd = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		   exists ? old.st_mode & 0777 : mode);
	return *fd < 0 ? op_error_errno("cannot write %s", path) : NULL;
}

struct op_error *op_draft_finish(struct op_draft *draft, bool is_whole)
{
	if (!is_whole || (draft->name && rename(draft->name, draft->target)))
		return op_error_errno("cannot write %s", draft->path);
	free(OP_TAKE(draft->name));
	return NULL;
}

void op_draft_release(struct op_draft *draft)
{
	if (draft->name)
		unlink(draft->name);
	free(draft->name);
	free(draft->target);
}

static bool write_and_close(int fd, const void *data, size_t size)
{
	if (op_write_all(fd, data, size))
		return close(fd) == 0;
	op_close(&fd);
	return false;
}

struct op_error *op_replace_file(const char *path, const void *data, size_t size, mode_t mode)
{
	OP_SCOPED(op_draft) draft = { 0 };
	int fd = -1;
	OP_TRY(op_draft_open(&draft, path, mode, &fd));
	return op_draft_finish(&draft, write_and_close(fd, data, size));
}

struct op_error *op_make_directories(const char *path, mode_t mode)
{
	OP_AUTO_FREE char *prefix = op_format("%s/", path);
	OP_TRY_ALLOC(prefix);
	for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = 0;
		if (mkdir(prefix, mode) && errno != EEXIST)
			return op_error_errno("cannot make the directory %s", prefix);
		*slash = '/';
	}
	return NULL;
}

struct op_error *op_list_directory(int dir, const char *path, struct op_strings *names)
{
	struct dirent **entries;
	int count = scandirat(dir, path, &entries, NULL, NULL);
	if (count < 0)
		return op_error_errno("cannot read the directory %s", path);
	bool added = true;
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
			added = added && op_strings_add(names, name);
		free(entries[i]);
	}
	free(entries);
	op_strings_sort(names);
	return added ? NULL : &op_out_of_memory;
}

struct op_error *op_remove_tree(int dir, const char *name)
{
	if (unlinkat(dir, name, 0) == 0 || errno == ENOENT)
		return NULL;
	if (errno != EISDIR)
		return op_error_errno("cannot remove %s", name);
	OP_AUTO_FD int inner = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (inner < 0)
		return op_error_errno("cannot remove %s", name);
	OP_SCOPED(op_strings) names = { 0 };
	OP_TRY(op_list_directory(inner, ".", &names));
	OP_VECTOR_FOR_EACH(child, &names.list)
		OP_TRY(op_error_within(op_remove_tree(inner, *child), "in %s", name));
	return unlinkat(dir, name, AT_REMOVEDIR) ? op_error_errno("cannot remove %s", name) : NULL;
}

char *op_absolute_path(const char *path)
{
	char *resolved = realpath(path, NULL);
	if (resolved || errno == ENOMEM)
		return resolved;
	if (path[0] == '/')
		return strdup(path);
	OP_AUTO_FREE char *here = getcwd(NULL, 0);
	while (op_starts_with(path, "./"))
		path += 2;
	return here ? op_format("%s/%s", here[1] ? here : "", path) : NULL;
}

void op_allow_all_descriptors(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}
