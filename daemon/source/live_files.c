#include "daemon/source/live_files.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "daemon/source/live_modules.h"
#include "libutil/file.h"

#define DELETED " (deleted)"
#define VDSO_LIMIT OP_MIB

void op_classify_mapping(struct op_mapping *mapping, char *name)
{
	if (op_ends_with(name, DELETED))
		name[strlen(name) - strlen(DELETED)] = 0;
	mapping->path = name;
	if (strcmp(name, "[vdso]") == 0) {
		mapping->kind = OP_IMAGE_VDSO;
	} else if (name[0] == '[') {
		mapping->kind = OP_IMAGE_ANONYMOUS;
	} else if (name[0] != '/' || name[1] == '/' || strcmp(name, "/dev/zero") == 0 ||
		   strcmp(name, "/anon_hugepage") == 0 || op_starts_with(name, "/SYSV")) {
		mapping->kind = OP_IMAGE_ANONYMOUS;
		mapping->path = "anon";
	} else {
		mapping->kind = OP_IMAGE_FILE;
	}
	// For these, perf_event gives the address in place of an offset.
	if (mapping->kind != OP_IMAGE_FILE)
		mapping->offset = 0;
}

static enum op_image_fault fault_for_errno(void)
{
	return errno == EACCES || errno == EPERM ? OP_FAULT_DENIED : OP_FAULT_GONE;
}

static bool read_memory(const char *process, uint64_t address, uint8_t *bytes, size_t size)
{
	char path[48];
	snprintf(path, sizeof(path), "/proc/%s/mem", process);
	OP_AUTO_FD int memory = open(path, O_RDONLY | O_CLOEXEC);
	errno = memory < 0 ? errno : ESRCH;
	return memory >= 0 && pread(memory, bytes, size, (off_t)address) == (ssize_t)size &&
	       memcmp(bytes, "\177ELF", 4) == 0;
}

// The vdso has no file. We make one, and know it by its contents.
static enum op_image_fault open_vdso(const struct op_mapping *mapping, uint32_t tid,
				     struct op_opened_file *ret)
{
	size_t size = mapping->end - mapping->start;
	OP_AUTO_FREE uint8_t *bytes = size >= 4 && size <= VDSO_LIMIT ? malloc(size) : NULL;
	char process[16];
	snprintf(process, sizeof(process), "%" PRIu32, tid);
	// Every 64-bit process has ours, which is still there when a short one has gone.
	bool is_like_ours = mapping->start > UINT32_MAX;
	if (!bytes ||
	    !read_memory(is_like_ours ? "self" : process,
			 is_like_ours ? getauxval(AT_SYSINFO_EHDR) : mapping->start, bytes, size))
		return fault_for_errno();
	OP_AUTO_FD int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0 || !op_write_all(fd, bytes, size) || futimens(fd, (struct timespec[2]){ 0 }))
		return fault_for_errno();
	ret->id = (struct op_file_id){ .inode = op_hash_bytes(bytes, size), .size = size };
	ret->fd = op_take_fd(&fd);
	return OP_FAULT_NONE;
}

static bool is_mapped_file(int fd, const struct stat *status, const struct op_mapping *mapping)
{
	if (!S_ISREG(status->st_mode) || status->st_ino != mapping->inode)
		return false;
	// These two give stat() another device than they give the mapping.
	struct statfs filesystem;
	return status->st_dev == mapping->device ||
	       (fstatfs(fd, &filesystem) == 0 && (filesystem.f_type == BTRFS_SUPER_MAGIC ||
						  filesystem.f_type == OVERLAYFS_SUPER_MAGIC));
}

// From the surest to the least sure.
enum route {
	BY_EXECUTABLE, // Nobody can write to a program while it runs.
	BY_MAPPING,    // Only root may take this one.
	BY_ITS_ROOT,
	BY_OUR_ROOT,
	BY_PARENTS_ROOT, // For a short process in a container.
	ROUTES,
};

static int open_route(enum route route, const struct op_mapping *mapping, uint32_t tid)
{
	char path[PATH_MAX + 32];
	if (route == BY_EXECUTABLE)
		snprintf(path, sizeof(path), "/proc/%" PRIu32 "/exe", tid);
	else if (route == BY_MAPPING)
		snprintf(path, sizeof(path), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
			 tid, mapping->start, mapping->end);
	else if (route == BY_ITS_ROOT || route == BY_PARENTS_ROOT)
		snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root%s", tid, mapping->path);
	else
		snprintf(path, sizeof(path), "%s", mapping->path);
	// O_PATH runs no driver's open(), whatever has been put there.
	return open(path, O_PATH | O_CLOEXEC);
}

// A file can be written over in place, and a new file can get a deleted one's inode number.
static bool has_changed_since(const struct op_file_id *id, const struct op_mapping *mapping,
			      enum route route)
{
	if (route == BY_EXECUTABLE || id->ctime <= mapping->wall_time)
		return false;
	// While the process lives, a newer ctime alone is a chmod, a link or a rename.
	return route >= BY_OUR_ROOT ||
	       (id->mtime > mapping->wall_time && id->mtime <= op_now(CLOCK_REALTIME));
}

enum op_image_fault op_live_take_file(int taken, const struct op_mapping *mapping,
				      struct op_opened_file *ret)
{
	OP_AUTO_FD int fd = taken;
	struct stat status;
	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode))
		return OP_FAULT_GONE;
	ret->id = op_file_id_of(&status);
	if (mapping->file_size &&
	    (ret->id.size != mapping->file_size || ret->id.mtime != mapping->file_mtime))
		return OP_FAULT_CHANGED;
	ret->fd = op_take_fd(&fd);
	return OP_FAULT_NONE;
}

enum op_image_fault op_live_open_file(const struct op_mapping *mapping, struct op_mapper mapper,
				      struct op_opened_file *ret)
{
	if (mapping->kind == OP_IMAGE_VDSO)
		return open_vdso(mapping, mapper.tid, ret);
	if (mapping->kind == OP_IMAGE_MODULE)
		return op_live_take_file(op_live_module_file(op_base_name(mapping->path)), mapping,
					 ret);
	enum op_image_fault fault = OP_FAULT_GONE;
	for (enum route route = 0; route < ROUTES; route++) {
		OP_AUTO_FD int fd = open_route(
			route, mapping, route == BY_PARENTS_ROOT ? mapper.parent_pid : mapper.tid);
		struct stat status;
		if (fd < 0 && route == BY_OUR_ROOT)
			fault = fault_for_errno();
		if (fd < 0 || fstat(fd, &status) || !is_mapped_file(fd, &status, mapping))
			continue;
		ret->id = op_file_id_of(&status);
		if (has_changed_since(&ret->id, mapping, route))
			return OP_FAULT_CHANGED;
		ret->fd = op_take_fd(&fd);
		return OP_FAULT_NONE;
	}
	return fault;
}

int op_live_open_path(const char *path, uint32_t tid)
{
	for (enum route route = BY_ITS_ROOT; route <= BY_OUR_ROOT; route++) {
		OP_AUTO_FD int fd = open_route(route, &(struct op_mapping){ .path = path }, tid);
		struct stat status;
		// A link may lead into /proc or /sys, whose files have no blocks, and where just
		// opening one can have effects.
		if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
		    status.st_blocks)
			return op_reopen(fd);
	}
	return -1;
}
