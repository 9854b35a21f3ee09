// stuck_fs FILE DIR: mounts a filesystem in which the files 1, 2 and so on all hold what FILE does.
// Root gets no answer when it opens an odd one, or closes an even one, and nobody gets one on
// reading one from 1000 on. Each request that is left hanging prints a line. Ending this process
// lets them all fail.
#define FUSE_USE_VERSION 35
#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse_lowlevel.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define CACHE_SECONDS 3600
#define FIRST_INODE 100
#define NEVER_READ (FIRST_INODE + 1000)

static int backing_of(fuse_req_t request)
{
	return *(int *)fuse_req_userdata(request);
}

static struct stat status_of(fuse_req_t request, fuse_ino_t inode)
{
	struct stat status = { 0 };
	fstat(backing_of(request), &status);
	status.st_ino = inode;
	status.st_mode = 0755 | (inode == FUSE_ROOT_ID ? S_IFDIR : S_IFREG);
	return status;
}

static void look_up(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	(void)parent;
	fuse_ino_t inode = FIRST_INODE + strtoul(name, NULL, 10);
	if (inode == FIRST_INODE)
		fuse_reply_err(request, ENOENT);
	else
		fuse_reply_entry(request,
				 &(struct fuse_entry_param){ .ino = inode,
							     .attr = status_of(request, inode),
							     .attr_timeout = CACHE_SECONDS,
							     .entry_timeout = CACHE_SECONDS });
}

static void get_status(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	(void)file;
	struct stat status = status_of(request, inode);
	fuse_reply_attr(request, &status, CACHE_SECONDS);
}

static bool hangs(fuse_req_t request, bool is_chosen, const char *what)
{
	if (!is_chosen || fuse_req_ctx(request)->uid)
		return false;
	dprintf(1, "%s\n", what);
	return true;
}

static void open_file(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	if (!hangs(request, inode % 2, "open"))
		fuse_reply_open(request, file);
}

static void close_file(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	(void)file;
	if (!hangs(request, inode % 2 == 0, "close"))
		fuse_reply_err(request, 0);
}

static void read_file(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
		      struct fuse_file_info *file)
{
	(void)file;
	if (inode >= NEVER_READ) {
		dprintf(1, "read\n");
		return;
	}
	struct fuse_bufvec bytes = FUSE_BUFVEC_INIT(size);
	bytes.buf[0].flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK;
	bytes.buf[0].fd = backing_of(request);
	bytes.buf[0].pos = offset;
	fuse_reply_data(request, &bytes, 0);
}

int main(int argc, char **argv)
{
	const struct fuse_lowlevel_ops ops = { .lookup = look_up,
					       .getattr = get_status,
					       .open = open_file,
					       .flush = close_file,
					       .read = read_file };
	int backing = argc == 3 ? open(argv[1], O_RDONLY) : -1;
	char *options[] = { argv[0], "-oallow_other" };
	struct fuse_args args = FUSE_ARGS_INIT(2, options);
	struct fuse_session *session = fuse_session_new(&args, &ops, sizeof(ops), &backing);
	if (backing < 0 || !session || fuse_session_mount(session, argv[2]))
		return 1;
	dprintf(1, "mounted\n");
	return fuse_session_loop(session);
}
