#include "pp/symbols/search_original.h"

#include <inttypes.h>

#include "libdb/layout.h"
#include "libop/kernel_names.h"
#include "libop/settings.h"
#include "libutil/file.h"
#include "libutil/output_tree.h"

#define KALLSYMS_LIMIT (256 * OP_MIB)

bool op_has_recorded_mtime(const struct op_binary *file, const struct op_image_info *info)
{
	return !info->file.mtime || file->id.mtime / OP_SECOND == info->file.mtime / OP_SECOND;
}

char *op_spare_path_of_original(const char *root, const struct op_image_info *info)
{
	OP_AUTO_FREE char *path = op_confined_path(info->path);
	return path ? op_format("%s" OP_DEFAULT_SESSION_DIR "/" OP_IMAGES_DIR "/mtime-%" PRIu64
				"%s",
				root, info->file.mtime / OP_SECOND, path) :
		      NULL;
}

static bool has_name_of(const char *path, const struct op_image_info *info)
{
	const char *name = op_base_name(path), *wanted = op_base_name(info->path);
	return strcmp(name, wanted) == 0 ? info->kind != OP_IMAGE_MODULE || strstr(name, ".ko") :
					   info->kind == OP_IMAGE_MODULE && strstr(name, ".ko") &&
						   op_names_module(name, wanted);
}

// Of the files with its name, those with its mtime; and failing that, the others.
struct candidates {
	struct op_binary *best;
	char *rival; // The path of another that is just as good.
};

static void candidates_release(struct candidates *candidates)
{
	op_binary_free(candidates->best);
	free(candidates->rival);
}

static bool is_same_file(const struct op_binary *a, const struct op_binary *b)
{
	return op_file_id_equal(a->id, b->id) ||
	       op_build_id_equal(&a->elf.build_id, &b->elf.build_id);
}

static struct op_error *offer_all(struct candidates *candidates, const struct op_strings *paths,
				  const struct op_image_info *info)
{
	OP_VECTOR_FOR_EACH(path, &paths->list) {
		OP_AUTO(op_binary) *file =
			has_name_of(*path, info) ? op_binary_open_module(*path) : NULL;
		if (!file || !file->has_code)
			continue;
		const struct op_binary *best = candidates->best;
		int order = best ? OP_COMPARE(op_has_recorded_mtime(file, info),
					      op_has_recorded_mtime(best, info)) :
				   1;
		if (!order && is_same_file(best, file))
			order = file->has_lines && !best->has_lines ? 1 : -1;
		else if (order >= 0)
			OP_TRY_ALLOC(op_set_string(&candidates->rival, order ? NULL : *path));
		if (order > 0) {
			op_binary_free(candidates->best);
			candidates->best = OP_TAKE(file);
		}
	}
	return NULL;
}

struct op_error *op_search_original(const struct op_search *search,
				    const struct op_profile_image *image,
				    struct op_found_files *found)
{
	const struct op_image_info *info = &image->info;
	bool is_bare_module = op_is_bare_module(info);
	OP_AUTO_FREE char *path =
		image->origin == OP_FROM_ORIGINALS_JIT ?
			strdup(image->store) :
			op_format("%s%s", search->root && !is_bare_module ? search->root : "",
				  info->path);
	OP_AUTO_FREE char *spare =
		search->root ? op_spare_path_of_original(search->root, info) : NULL;
	OP_TRY_ALLOC(path && (spare || !search->root));
	found->code = spare ? op_search_open(search, spare) : NULL;
	errno = ENOENT;
	if (!found->code && !is_bare_module)
		found->code = op_search_open(search, path);
	int failure = errno;
	if (!found->code || !op_has_recorded_mtime(found->code, info)) {
		OP_SCOPED(candidates) others = { 0 };
		OP_TRY(offer_all(&others, &search->operands, info));
		if (!others.best)
			OP_TRY(offer_all(&others, &search->files, info));
		if (!found->code && others.rival) {
			op_notify(search->notices,
				  "warning: %s matches both %s and %s, and gets no names. Give "
				  "--image-path the directory of one.",
				  info->path, others.best->path, others.rival);
			return NULL;
		}
		if (others.best && (!found->code || op_has_recorded_mtime(others.best, info))) {
			op_binary_free(found->code);
			found->code = OP_TAKE(others.best);
		}
	}
	if (found->code)
		return op_search_debug_file(search, image, found);
	op_notify(search->notices, "warning: %s %s", path,
		  failure == ENOENT || failure == ENOTDIR ? "could not be found." :
		  failure == ENOEXEC			  ? "is not in a usable binary format." :
							    "could not be read.");
	return NULL;
}

struct op_error *op_read_original_kallsyms(const struct op_search *search,
					   const struct op_profile_image *image,
					   struct op_buffer *text)
{
	OP_AUTO_FREE char *path =
		op_format("%s" OP_KALLSYMS_IMAGE, search->root ? search->root : "");
	OP_TRY_ALLOC(path);
	if (!search->root && image->seen_at < op_now(CLOCK_REALTIME) - op_now(CLOCK_BOOTTIME)) {
		op_notify(search->notices,
			  "warning: " OP_KALLSYMS_IMAGE " is of a later boot than the samples, and "
			  "gives them no names. Give --root a directory with the proc/kallsyms of "
			  "the kernel that ran.");
		return NULL;
	}
	OP_AUTO(op_error) *err = op_read_file(AT_FDCWD, path, KALLSYMS_LIMIT, text);
	if (err)
		op_notify(search->notices, "warning: %s could not be %s.", path,
			  err->code == ENOENT ? "found" : "read");
	else if (!text->size)
		op_notify(search->notices, "warning: %s is empty, and gives no names.", path);
	else if (!search->root) // A copy of a session is as new as the copying.
		op_notify(search->notices,
			  "note: kernel names are those of the running kernel. If the samples are "
			  "of another, give --root a directory with its proc/kallsyms.");
	return NULL;
}
