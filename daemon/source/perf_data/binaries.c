#include "daemon/source/perf_data/binaries.h"

#include <linux/fs.h>
#include <sys/ioctl.h>

#include "daemon/source/live_files.h"
#include "libop/elf_file.h"
#include "libutil/file.h"

#define KEPT_ID_BYTES 20

// With these, the live source's routes through /proc lead nowhere, and only the path is left.
#define NO_PROCESS ((struct op_mapper){ 0 })

char *op_perf_cached_path(const struct op_build_id *id, const char *file)
{
	const char *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	if (!id->size || (!cache && !home))
		return NULL;
	struct op_build_id_text text = op_build_id_text(id);
	OP_AUTO_FREE char *path = op_format("%s%s/.build-id/%.2s/%s/%s", cache ? cache : home,
					    cache ? "" : "/.debug", text.hex, text.hex + 2, file);
	struct stat status;
	return path && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? OP_TAKE(path) : NULL;
}

bool op_perf_is_build(const struct op_build_id *recorded, const struct op_build_id *actual)
{
	uint8_t padded[KEPT_ID_BYTES] = { 0 };
	memcpy(padded, actual->bytes, OP_MIN(actual->size, sizeof(padded)));
	return recorded->size && actual->size &&
	       (recorded->size == actual->size || recorded->size == KEPT_ID_BYTES) &&
	       memcmp(recorded->bytes, padded, OP_MIN(recorded->size, sizeof(padded))) == 0;
}

static enum op_image_fault open_at_path(const char *path, struct op_opened_file *ret)
{
	int fd = path ? open(path, O_PATH | O_CLOEXEC) : -1;
	if (fd < 0)
		return path && errno == EACCES ? OP_FAULT_DENIED : OP_FAULT_GONE;
	return op_live_take_file(fd, &(struct op_mapping){ 0 }, ret);
}

// An inode's number is soon used again, but then with another generation.
static bool is_same_generation(int fd, const struct op_mapping *mapping)
{
	long generation = 0;
	return !mapping->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == (uint32_t)mapping->generation;
}

static bool is_same_build(int fd, const struct op_mapping *mapping)
{
	OP_SCOPED(op_elf) elf = { 0 };
	return op_elf_open(&elf, fd) && op_perf_is_build(&mapping->build_id, &elf.build_id);
}

// perf puts a file in its cache by a hard link, which changes the file's ctime but not the file.
static bool is_linked_to_cache(int fd, const struct op_file_id *id)
{
	OP_SCOPED(op_elf) elf = { 0 };
	OP_AUTO_FREE char *cached =
		op_elf_open(&elf, fd) ? op_perf_cached_path(&elf.build_id, "elf") : NULL;
	struct stat status;
	return cached && stat(cached, &status) == 0 && status.st_dev == id->device &&
	       status.st_ino == id->inode;
}

static bool is_unchanged(int fd, const struct op_file_id *id, const struct op_mapping *mapping)
{
	return is_same_generation(fd, mapping) &&
	       (id->ctime <= mapping->wall_time ||
		(id->mtime <= mapping->wall_time && is_linked_to_cache(fd, id)));
}

// Closes the file that an attempt has opened, unless it is the one that was mapped.
static enum op_image_fault check(enum op_image_fault attempt, const struct op_mapping *mapping,
				 struct op_opened_file *file)
{
	if (attempt)
		return attempt == OP_FAULT_DENIED ? OP_FAULT_DENIED : OP_FAULT_GONE;
	OP_AUTO_FD int fd = op_reopen(file->fd);
	if (fd >= 0 && (mapping->build_id.size ? is_same_build(fd, mapping) :
						 is_unchanged(fd, &file->id, mapping)))
		return OP_FAULT_NONE;
	op_close(&file->fd);
	return fd < 0 ? OP_FAULT_DENIED : OP_FAULT_GONE;
}

enum op_image_fault op_perf_open_binary(const struct op_mapping *mapping,
					struct op_mapper mapper OP_UNUSED,
					struct op_opened_file *ret)
{
	bool is_vdso = mapping->kind == OP_IMAGE_VDSO;
	if (!mapping->build_id.size) {
		struct op_mapping timeless = *mapping;
		timeless.wall_time = UINT64_MAX; // check() has its own rule for times.
		return is_vdso ? OP_FAULT_GONE :
				 check(op_live_open_file(&timeless, NO_PROCESS, ret), mapping, ret);
	}
	enum op_image_fault fault =
		check(mapping->kind == OP_IMAGE_FILE ? open_at_path(mapping->path, ret) :
						       op_live_open_file(mapping, NO_PROCESS, ret),
		      mapping, ret);
	if (!fault)
		return OP_FAULT_NONE;
	OP_AUTO_FREE char *cached =
		op_perf_cached_path(&mapping->build_id, is_vdso ? "vdso" : "elf");
	// A module may be compressed. Reports check its build id.
	if (mapping->kind == OP_IMAGE_MODULE)
		return open_at_path(cached, ret) ? op_live_open_file(mapping, NO_PROCESS, ret) :
						   OP_FAULT_NONE;
	return check(open_at_path(cached, ret), mapping, ret) ? fault : OP_FAULT_NONE;
}

bool op_perf_was_replaced(const struct op_mapping *mapping, uint64_t until)
{
	struct stat status;
	if (mapping->kind != OP_IMAGE_FILE || !mapping->inode || stat(mapping->path, &status))
		return false;
	struct op_file_id id = op_file_id_of(&status);
	if (id.mtime > mapping->wall_time)
		return id.mtime <= until;
	return id.device == mapping->device && id.inode != mapping->inode &&
	       id.ctime > mapping->wall_time && id.ctime <= until;
}

struct op_build_id op_perf_running_vdso_id(const struct op_mapping *mapping)
{
	struct op_opened_file file = { .fd = -1 };
	if (op_live_open_file(mapping, NO_PROCESS, &file))
		return (struct op_build_id){ 0 };
	OP_AUTO_FD int fd = file.fd;
	OP_SCOPED(op_elf) elf = { 0 };
	return op_elf_open(&elf, fd) ? elf.build_id : (struct op_build_id){ 0 };
}

int op_perf_open_path(const char *path, uint32_t tid OP_UNUSED)
{
	return op_live_open_path(path, NO_PROCESS.tid);
}

// The file may have come from the cache, and not from the path that was mapped.
bool op_perf_may_open(const struct op_reader *reader, const char *path OP_UNUSED, int fd)
{
	OP_AUTO_FREE char *real_path = op_path_of_fd(fd);
	return real_path && op_reader_may_open(reader, real_path, fd);
}
