// Finds the further files that debug data refers to: dwz's shared file, and those of split DWARF.
#pragma once

#include "pp/symbols/search.h"
#include "pp/symbols/split_unit.h"

/** Whose debug data it is. All three must outlive what is opened with it. */
struct op_debug_owner {
	const struct op_search *search;
	const char *path;	// The image's, as it was profiled.
	struct op_binary *file; // It has the debug data.
};

/** Leaves *ret NULL if there is none to find; or, with an error, if it is not found. */
struct op_error *op_find_shared_debug(const struct op_debug_owner *owner, struct op_binary **ret);

/** A new string: where an archive has a .dwo or .dwp file. `root` may be NULL. */
char *op_split_path_of(const char *root, uint64_t id, const char *suffix);
/** Add the paths at which the .dwp file may be. `id` is the sum of those of all skeletons. */
struct op_error *op_add_package_places(const struct op_debug_owner *owner, uint64_t id,
				       struct op_strings *places);
/** The same for a .dwo file. The first place is the one that the compiler wrote. */
struct op_error *op_add_split_places(const struct op_debug_owner *owner,
				     const struct op_skeleton *skeleton, struct op_strings *places);
