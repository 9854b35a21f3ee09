// What tells one binary from another. A path never does.
#pragma once

#include <sys/stat.h>

#include "libutil/clock.h"
#include "libutil/hash.h"

/** One version of one file. Times are in nanoseconds since the epoch. */
struct op_file_id {
	uint64_t device, inode, size, ctime, mtime;
};

static inline struct op_file_id op_file_id_of(const struct stat *status)
{
	return (struct op_file_id){
		.device = status->st_dev,
		.inode = status->st_ino,
		.size = status->st_size,
		.ctime = op_nanoseconds(status->st_ctim),
		.mtime = op_nanoseconds(status->st_mtim),
	};
}

static inline uint64_t op_file_id_hash(struct op_file_id id)
{
	return op_hash_bytes(&id, sizeof(id));
}

static inline bool op_file_id_equal(struct op_file_id a, struct op_file_id b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

/** Whether the open file still holds what it held as `id`. An unlink changes only its ctime. */
static inline bool op_file_is_unchanged(int fd, const struct op_file_id *id)
{
	struct stat now;
	return fstat(fd, &now) == 0 && (uint64_t)now.st_size == id->size &&
	       op_nanoseconds(now.st_mtim) == id->mtime;
}

#define OP_BUILD_ID_MAX 64

/** A hint only: `strip` keeps it, and anyone can forge one. */
struct op_build_id {
	uint8_t size; // 0 if there is none.
	uint8_t bytes[OP_BUILD_ID_MAX];
};

struct op_build_id_text {
	char hex[2 * OP_BUILD_ID_MAX + 1];
};

struct op_build_id op_build_id_from(const void *bytes, size_t size);
/** Find it in raw ELF notes of this machine's byte order, as sysfs gives them. */
struct op_build_id op_build_id_in_notes(const void *notes, size_t size);
/** False if either is empty. */
bool op_build_id_equal(const struct op_build_id *a, const struct op_build_id *b);
struct op_build_id_text op_build_id_text(const struct op_build_id *id);
