#include "libdb/image_store.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

#include "libutil/file.h"

// Samples matter more than copies, so a copy leaves them this much room.
#define ROOM_FOR_SAMPLES (16 * OP_MIB)

struct op_error *op_image_store_open(struct op_image_store *store, struct op_session_dir *dir,
				     bool is_durable)
{
	*store = (struct op_image_store){ .fd = -1,
					  .access = *op_session_dir_access(dir),
					  .budget = op_image_budget_ref(op_session_dir_budget(dir)),
					  .is_durable = is_durable };
	return op_session_dir_part(dir, OP_IMAGES_DIR, &store->fd);
}

void op_image_store_release(struct op_image_store *store)
{
	op_close(&store->fd);
	op_image_budget_unref(OP_TAKE(store->budget));
}

char *op_store_name_of(const struct op_file_id *file)
{
	return op_format("%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64, file->device, file->inode,
			 file->size, file->ctime);
}

char *op_store_name_of_module(const struct op_build_id *build_id)
{
	return op_format(OP_MODULE_PREFIX "%s", op_build_id_text(build_id).hex);
}

bool op_image_store_reuse(const struct op_image_store *store, const char *name, bool is_shared)
{
	if (!store->access.is_enforced)
		return faccessat(store->fd, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
	// Upkeep must either delete it first, or see its new ctime.
	pthread_mutex_lock(op_image_budget_files_lock(store->budget));
	// The group may have been made, or a directory closed, since the copy was.
	OP_AUTO_FD int fd = openat(store->fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	bool is_there = fd >= 0 && op_access_apply(&store->access, fd,
						   is_shared ? store->access.copy_mode : 0600);
	pthread_mutex_unlock(op_image_budget_files_lock(store->budget));
	return is_there;
}

// A file that gets its real name only when it is whole.
struct draft {
	const struct op_image_store *store;
	char name[32];
	int fd;
};

static struct draft draft_open(const struct op_image_store *store)
{
	struct draft draft = { .store = store };
	snprintf(draft.name, sizeof(draft.name), OP_DRAFT_PREFIX "%d", gettid());
	unlinkat(store->fd, draft.name, 0);
	draft.fd = openat(store->fd, draft.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return draft;
}

static void draft_release(struct draft *draft)
{
	op_close(&draft->fd);
	unlinkat(draft->store->fd, draft->name, 0);
}

static bool draft_publish(const struct draft *draft, const char *name, bool is_shared)
{
	const struct op_image_store *store = draft->store;
	return (!is_shared ||
		op_access_apply(&store->access, draft->fd, store->access.copy_mode)) &&
	       (!store->is_durable || fsync(draft->fd) == 0) &&
	       renameat(store->fd, draft->name, store->fd, name) == 0;
}

// Room in the budget, for as long as something is being written.
struct claim {
	struct op_image_budget *budget;
	uint64_t size;
};

static struct op_error *claim_room(const struct op_image_store *store, enum op_addition kind,
				   uint64_t size, struct claim *ret)
{
	OP_TRY(op_image_budget_take(store->budget, kind, size));
	*ret = (struct claim){ store->budget, size };
	return NULL;
}

static void claim_release(struct claim *claim)
{
	if (claim->budget)
		op_image_budget_settle(claim->budget, claim->size);
}

static bool has_room(const struct op_image_store *store, uint64_t size)
{
	struct statvfs disk;
	if (fstatvfs(store->fd, &disk) || !disk.f_blocks)
		return true;
	uint64_t reserve = OP_MIN(ROOM_FOR_SAMPLES, (uint64_t)disk.f_blocks * disk.f_frsize / 2);
	errno = ENOSPC;
	return (uint64_t)disk.f_bavail * disk.f_frsize >= size + reserve;
}

static bool copy_contents(const struct draft *draft, int from, uint64_t size)
{
	// A reflink shares the blocks. A hard link would keep an old setuid program alive.
	if (ioctl(draft->fd, FICLONE, from) == 0)
		return true;
	if (!has_room(draft->store, size))
		return false;
	for (off_t at = 0; (uint64_t)at < size;) {
		errno = ESTALE;
		if (sendfile(draft->fd, from, &at, size - at) <= 0)
			return false;
	}
	return true;
}

struct op_error *op_image_store_copy(const struct op_image_store *store, const char *name, int fd,
				     const struct op_file_id *id, bool is_shared)
{
	if (id->size > OP_KEPT_FILE_LIMIT)
		return op_error_new(EFBIG, "it is over the limit of %" PRIu64 " MB",
				    OP_KEPT_FILE_LIMIT / OP_MIB);
	OP_SCOPED(claim) claim = { 0 };
	OP_TRY(claim_room(store, OP_ADD_COPY, id->size, &claim));
	OP_SCOPED(draft) draft = draft_open(store);
	if (draft.fd < 0 || !copy_contents(&draft, fd, id->size))
		return op_error_errno("cannot copy it");
	if (!op_file_is_unchanged(fd, id))
		return op_error_new(ESTALE, "it changed while it was copied");
	return draft_publish(&draft, name, is_shared) ? NULL : op_error_errno("cannot store it");
}

struct op_error *op_image_store_write(const struct op_image_store *store, const char *name,
				      const struct op_buffer *contents)
{
	OP_TRY_ALLOC(!contents->failed);
	OP_SCOPED(claim) claim = { 0 };
	OP_TRY(claim_room(store, OP_ADD_KERNEL_NAMES, contents->size, &claim));
	OP_SCOPED(draft) draft = draft_open(store);
	if (draft.fd < 0 || !has_room(store, contents->size) ||
	    !op_write_all(draft.fd, contents->data, contents->size) ||
	    !draft_publish(&draft, name, true))
		return op_error_errno("cannot store it");
	return NULL;
}

struct op_error *op_image_store_begin(const struct op_image_store *store, const char *name,
				      bool is_shared, int *ret)
{
	OP_SCOPED(draft) draft = draft_open(store);
	if (draft.fd < 0 || !draft_publish(&draft, name, is_shared))
		return op_error_errno("cannot store it");
	*ret = op_take_fd(&draft.fd);
	return NULL;
}

struct op_error *op_image_store_append(const struct op_image_store *store, int fd,
				       const struct op_buffer *contents)
{
	OP_TRY_ALLOC(!contents->failed);
	OP_SCOPED(claim) claim = { 0 };
	OP_TRY(claim_room(store, OP_ADD_JIT_NAMES, contents->size, &claim));
	if (!has_room(store, contents->size) || !op_write_all(fd, contents->data, contents->size))
		return op_error_errno("cannot store it");
	return NULL;
}

struct op_error *op_image_store_sync(const struct op_image_store *store, int fd)
{
	return store->is_durable && fdatasync(fd) ? op_error_errno("cannot store it") : NULL;
}

struct op_error *op_image_store_withhold(const struct op_image_store *store, int fd)
{
	struct op_access own = store->access;
	own.uid = geteuid();
	return op_access_apply(&own, fd, 0600) ? NULL : op_error_errno("cannot make it private");
}
