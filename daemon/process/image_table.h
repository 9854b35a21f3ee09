// Finds the image behind a mapping. Files are opened and read on other threads, since FUSE and
// NFS can hang, and each version of a file only once.
#pragma once

#include "daemon/process/image_keeper.h"

struct op_image_table;

struct op_image_options {
	const struct op_source_ops *source;
	struct op_session_dir *dir;
	const struct op_notices *notices;
	const char *vmlinux; // May be NULL.
	bool wants_tables;
	bool is_durable;
};

/** What `options` points to must outlive the table. */
struct op_error *op_image_table_new(const struct op_image_options *options,
				    struct op_image_table **ret);
void op_image_table_free(struct op_image_table *table); // Accepts NULL.

/**
 * The image of `binding`, which is also copied into the store. NULL if it is not known yet; with
 * `must_answer`, a stand-in that says so.
 */
struct op_image *op_image_table_bind(struct op_image_table *table, struct op_binding *binding,
				     struct op_mapper mapper, bool must_answer);
/** The image for addresses in no known mapping. */
struct op_image *op_image_table_nowhere(const struct op_image_table *table, bool in_kernel);
/** The image that stands for the callers that a frame-pointer chain leaves out. */
struct op_image *op_image_table_skipped(const struct op_image_table *table);

/** Readable when op_image_table_collect() has news. */
int op_image_table_fd(const struct op_image_table *table);
/** Take in what the other threads have finished. *has_news says whether any image became known. */
struct op_error *op_image_table_collect(struct op_image_table *table, bool *has_news);
/** Wait up to `patience` for a copy begun by `time`, on CLOCK_MONOTONIC. False if there is none. */
bool op_image_table_await_copies(struct op_image_table *table, uint64_t time, uint64_t patience);
/** Let go of images that no process has had mapped for a while. */
struct op_error *op_image_table_sweep(struct op_image_table *table, uint64_t time);
/** Add the store names of the files that it knows. It will not copy those again. */
OP_MUST_CHECK bool op_image_table_list_kept(const struct op_image_table *table,
					    struct op_strings *names);
