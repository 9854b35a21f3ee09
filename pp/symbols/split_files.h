// The .dwo and .dwp files of one binary, each read when a unit first needs it.
#pragma once

#include "pp/symbols/companions.h"

struct op_split_file {
	char *path;
	bool is_package;
	struct op_dwarf_file contents;
};
OP_DEFINE_VECTOR(op_split_file_list, struct op_split_file)

/** Zero it, and set the first two. */
struct op_split_files {
	const struct op_debug_owner *owner;
	uint64_t id; // The sum of the ids of all skeletons.

	bool has_sought_packages;
	struct op_split_file_list list;
};

void op_split_files_release(struct op_split_files *files);
/** Open a unit, which must not outlive `files`. *ret is its file, until the next call. */
struct op_error *op_split_files_open(struct op_split_files *files,
				     const struct op_skeleton *skeleton, struct op_split_unit *unit,
				     const struct op_split_file **ret);
