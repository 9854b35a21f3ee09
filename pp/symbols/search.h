// Finds the files that can name an image, and never takes another build's.
#pragma once

#include "libutil/notice.h"
#include "pp/profile/profile.h"
#include "pp/symbols/fetcher.h"

/** A zeroed one has only the usual places. */
struct op_search {
	struct op_strings files;	 // All under --image-path.
	struct op_strings operands;	 // ELF files that the spec names.
	const char *root;		 // An archive or --root, which is tried first; or NULL.
	struct op_fetcher *fetcher;	 // Owned. NULL if no server is to be asked.
	struct op_id_map unshown_builds; // Nothing is fetched for these.
	const struct op_notices *notices;
	bool is_verbose;
	bool shows_inlining; // Otherwise, missing split DWARF is worth no warning.
};

/** Set the root first: a directory under it is taken in place of `dir` itself. */
struct op_error *op_search_add_directory(struct op_search *search, const char *dir);
void op_search_release(struct op_search *search);

struct op_found_files {
	struct op_binary *code;	 // The image itself, or NULL.
	struct op_binary *debug; // Of the same build, with more symbols or lines; or NULL.
	// What has only symbols: MiniDebugInfo, or a debug file that a fetched one has replaced.
	struct op_binary *lesser;
	bool has_asked_server;
};

static inline struct op_binary *op_richest_file(const struct op_found_files *found)
{
	return found->debug ? found->debug : found->code;
}

void op_found_files_release(struct op_found_files *found);
/** As op_binary_open(). A failure that is no fault of the file costs a warning. */
struct op_binary *op_search_open(const struct op_search *search, const char *path);
/** Add the paths at which the debug file of a build may be, by its id alone. */
struct op_error *op_search_add_build_places(const struct op_search *search,
					    const struct op_build_id *build_id,
					    struct op_strings *places);
/** For a file that has been found and has no lines: ask debuginfod, once. */
void op_search_server(const struct op_search *search, const struct op_profile_image *image,
		      struct op_found_files *found);
/** For a file that has been found. */
struct op_error *op_search_debug_file(const struct op_search *search,
				      const struct op_profile_image *image,
				      struct op_found_files *found);
/** For a file or the vdso. Finding nothing costs a warning. */
struct op_error *op_search_image(const struct op_search *search,
				 const struct op_profile_image *image,
				 struct op_found_files *found);
/** For the kernel. A vmlinux that was named when recording and cannot be used costs a warning. */
struct op_error *op_search_vmlinux(const struct op_search *search,
				   const struct op_profile_image *image,
				   struct op_found_files *found);
/** For a module. A file of its name and of another build costs a warning. */
struct op_error *op_search_module(const struct op_search *search,
				  const struct op_profile_image *image,
				  struct op_found_files *found);
