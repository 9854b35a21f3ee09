// A directory that a tool fills with files named by untrusted paths. Nothing lands outside it:
// ".." stops at its top, and no link below it is followed.
#pragma once

#include <sys/stat.h>

#include "libutil/error.h"

struct op_output_tree {
	const char *path; // Borrowed.
	int fd;
	bool is_private; // The directories that it makes are their owner's alone.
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
/** An error if a link or a file is where `path` needs a directory. Makes nothing. */
struct op_error *op_output_tree_check(const struct op_output_tree *tree, const char *path);
/** Move a file from one tree to the same path in another, on the same filesystem. */
struct op_error *op_output_tree_move(const struct op_output_tree *from,
				     const struct op_output_tree *to, const char *path);
/** Remove a file if it is there, and the directories that this leaves empty. */
struct op_error *op_output_tree_remove(const struct op_output_tree *tree, const char *path);
