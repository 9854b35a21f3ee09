// Copies of the binaries and kernel symbols that samples refer to, so that reports outlive them.
// The functions that add take only descriptors and values: they run on any thread.
#pragma once

#include "libdb/session_dir.h"

#define OP_KEPT_FILE_LIMIT (1024 * OP_MIB)

struct op_image_store {
	int fd;
	struct op_access access;
	struct op_image_budget *budget;
	bool is_durable; // Each addition is synced to the disk.
};

struct op_error *op_image_store_open(struct op_image_store *store, struct op_session_dir *dir,
				     bool is_durable);
void op_image_store_release(struct op_image_store *store);

/** A new string: the store name for this version of a file. NULL when out of memory. */
char *op_store_name_of(const struct op_file_id *file);
/** The same for a module's file. */
char *op_store_name_of_module(const struct op_build_id *build_id);
/** Whether `name` is stored already. */
bool op_image_store_reuse(const struct op_image_store *store, const char *name, bool is_shared);
/** Copy `fd`, which must still be `id`. Unless `is_shared`, only the writer may read it. */
struct op_error *op_image_store_copy(const struct op_image_store *store, const char *name, int fd,
				     const struct op_file_id *id, bool is_shared);
struct op_error *op_image_store_write(const struct op_image_store *store, const char *name,
				      const struct op_buffer *contents);

/** Make a file that grows, and that reports may read meanwhile. The caller closes *ret. */
struct op_error *op_image_store_begin(const struct op_image_store *store, const char *name,
				      bool is_shared, int *ret);
struct op_error *op_image_store_append(const struct op_image_store *store, int fd,
				       const struct op_buffer *contents);
/** What was appended, if the store is durable. */
struct op_error *op_image_store_sync(const struct op_image_store *store, int fd);
/** From now on, only the writer may read it. */
struct op_error *op_image_store_withhold(const struct op_image_store *store, int fd);

/** Delete what no session uses. Nothing may be adding meanwhile. */
struct op_error *op_image_store_prune(struct op_session_dir *dir);
