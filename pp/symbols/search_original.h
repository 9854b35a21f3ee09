// Finds the files for an image of the original OProfile's, which noted only a path and an mtime.
#pragma once

#include "pp/symbols/search.h"

/** Finding nothing costs a warning. The file that it finds may have another mtime. */
struct op_error *op_search_original(const struct op_search *search,
				    const struct op_profile_image *image,
				    struct op_found_files *found);
/** A new string: where an archive has the file of a module, or of a path's second build. */
char *op_spare_path_of_original(const char *root, const struct op_image_info *info);
static inline bool op_is_bare_module(const struct op_image_info *info)
{
	return info->kind == OP_IMAGE_MODULE && !strstr(info->path, ".ko");
}
/** Whether the file's mtime is the one that was recorded, or none was. */
bool op_has_recorded_mtime(const struct op_binary *file, const struct op_image_info *info);
/** The kallsyms of the kernel that ran, from an archive or from this boot. Else a warning. */
struct op_error *op_read_original_kallsyms(const struct op_search *search,
					   const struct op_profile_image *image,
					   struct op_buffer *text);
