#include "utils/import/input.h"

#include <poll.h>

#include "libutil/file.h"
#include "libutil/progress.h"

#define CHUNK_SIZE (64 * OP_KIB)

static struct op_error *cannot_spool(const char *dir)
{
	return op_error_advise(op_error_errno("cannot keep a copy of it in %s", dir),
			       "Set TMPDIR to a directory with room, or import from a file.");
}

static struct op_error *spool(int from, const char *name, const struct op_notices *notices,
			      int *ret)
{
	// /tmp is often in memory.
	const char *chosen = getenv("TMPDIR"), *dir = chosen && *chosen ? chosen : "/var/tmp";
	OP_AUTO_FREE char *path = op_format("%s/opimport-XXXXXX", dir);
	OP_TRY_ALLOC(path);
	OP_AUTO_FD int fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0 || unlink(path))
		return cannot_spool(dir);
	// Until it sends something, the writer may be asking for a password on the terminal.
	poll(&(struct pollfd){ .fd = from, .events = POLLIN }, 1, -1);
	OP_ACTIVITY(reading, notices, .what = "Receiving", .subject = name, .counts_bytes = true,
		    .is_hidden = isatty(from));
	char chunk[CHUNK_SIZE];
	for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(from, chunk, sizeof(chunk))));) {
		if (got < 0)
			return op_error_errno("cannot read it");
		if (!op_write_all(fd, chunk, got))
			return cannot_spool(dir);
		op_activity_reach(&reading, reading.done + got, 0);
	}
	if (lseek(fd, 0, SEEK_SET))
		return cannot_spool(dir);
	*ret = op_take_fd(&fd);
	return NULL;
}

// With --kcore or --threads, perf makes a directory.
static struct op_error *open_in_directory(int dir, int *ret)
{
	*ret = op_open_regular(dir, "data");
	return *ret >= 0 ? NULL :
			   op_error_advise(op_error_new(EISDIR, "it is a directory"),
					   "Give a perf.data file, or a file of folded stacks.");
}

struct op_error *op_import_open_input(const char *path, const char *name,
				      const struct op_notices *notices, int *ret)
{
	OP_AUTO_FD int fd = strcmp(path, OP_STANDARD_INPUT) == 0 ?
				    fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				    open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return op_error_advise(op_error_errno("cannot open it"),
				       "Check its name, and that you may read it.");
	if (S_ISDIR(status.st_mode))
		return open_in_directory(fd, ret);
	if (S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0) {
		*ret = op_take_fd(&fd);
		return NULL;
	}
	if ((S_ISCHR(status.st_mode) && !isatty(fd)) || S_ISBLK(status.st_mode))
		return op_error_advise(op_error_new(EINVAL, "it is a device"),
				       "Give a file or a pipe.");
	return spool(fd, name, notices, ret);
}
