// A directory that a tool fills with files named by untrusted paths. Nothing lands outside it:
// ".." stops at its top, and no link below it is followed.
#pragma once

#include <sys/stat.h>

#include "libutil/error.h"

struct op_output_tree {
	const char *path; // Borrowed.
	int fd;
};

/** Make `path` if it is missing. The root directory is refused. */
struct op_error *op_output_tree_open(struct op_output_tree *tree, const char *path);
void op_output_tree_release(struct op_output_tree *tree);

/** A new string: `path` from a root, with no "." or "..". NULL when out of memory. */
char *op_confined_path(const char *path);
/** Open the directory `path` within the tree, making what is missing. */
struct op_error *op_output_tree_directory(const struct op_output_tree *tree, const char *path,
					  int *ret);
/** Make an empty file in place of any that is there, and open it to write. */
struct op_error *op_output_tree_create(const struct op_output_tree *tree, const char *path,
				       mode_t mode, int *ret);
/** Copy the open file, with its mtime and permissions but never its set-id bits. */
struct op_error *op_output_tree_copy(const struct op_output_tree *tree, const char *path, int from);
