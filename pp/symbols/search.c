#include "pp/symbols/search.h"

#include <fts.h>

#include "libdb/image_store.h"
#include "libdb/layout.h"
#include "libop/kernel_names.h"
#include "libop/vmlinux.h"
#include "libutil/file.h"

// A debug link vouches for a file by a sum of all its bytes, which takes a second for each GB.
#define MOST_LINKED_BYTES (16 * 1024 * (uint64_t)OP_MIB)

struct op_error *op_search_add_directory(struct op_search *search, const char *dir)
{
	OP_AUTO_FREE char *rooted = op_format("%s%s", search->root ? search->root : "", dir);
	OP_TRY_ALLOC(rooted);
	dir = *dir == '/' && access(rooted, F_OK) == 0 ? rooted : dir;
	OP_AUTO_FD int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	FTS *walk = fd < 0 ?
			    NULL :
			    fts_open((char *[]){ (char *)dir, NULL },
				     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	if (!walk) {
		op_notify_error(
			search->notices,
			op_error_advise(
				op_error_errno("cannot search %s", dir),
				"Give --image-path directories, with commas between them."));
		return NULL;
	}
	bool added = true;
	for (const FTSENT *entry; added && (entry = fts_read(walk));)
		if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
			added = op_strings_add(&search->files, entry->fts_path);
	fts_close(walk);
	return added ? NULL : &op_out_of_memory;
}

void op_search_release(struct op_search *search)
{
	op_strings_release(&search->files);
	op_strings_release(&search->operands);
	op_fetcher_free(OP_TAKE(search->fetcher));
	op_id_map_release(&search->unshown_builds);
}

void op_found_files_release(struct op_found_files *found)
{
	op_binary_free(OP_TAKE(found->code));
	op_binary_free(OP_TAKE(found->debug));
	op_binary_free(OP_TAKE(found->lesser));
}

static bool is_richer(const struct op_binary *a, const struct op_binary *b)
{
	return a->has_lines != b->has_lines ? a->has_lines : a->symbol_bytes > b->symbol_bytes;
}

static void offer_debug(struct op_found_files *found, struct op_binary **binary)
{
	if (!(*binary)->is_cut && is_richer(*binary, op_richest_file(found)) &&
	    op_binary_same_code(found->code, *binary)) {
		op_binary_free(found->debug);
		found->debug = OP_TAKE(*binary);
	}
}

static bool is_same_build(const struct op_image_info *info, const struct op_binary *binary)
{
	if (info->build_id.size)
		return op_build_id_equal(&info->build_id, &binary->elf.build_id);
	return !info->fault && binary->id.size == info->file.size &&
	       binary->id.mtime == info->file.mtime;
}

struct op_binary *op_search_open(const struct op_search *search, const char *path)
{
	struct op_binary *binary = op_binary_open(path);
	int cause = errno;
	if (!binary && (cause == ENOMEM || cause == EMFILE || cause == ENFILE || cause == EIO))
		op_notify(search->notices,
			  "warning: cannot open %s: %s. Names or lines may be missing.", path,
			  strerror(cause));
	errno = cause;
	return binary;
}

static void offer(const struct op_search *search, struct op_found_files *found,
		  const struct op_image_info *info, const char *path)
{
	OP_AUTO(op_binary) *binary = op_search_open(search, path);
	if (!binary || !is_same_build(info, binary))
		return;
	if (found->code)
		offer_debug(found, &binary);
	else if (binary->has_code)
		found->code = OP_TAKE(binary);
}

static void offer_named(const struct op_search *search, struct op_found_files *found,
			const struct op_image_info *info, const char *base_name)
{
	OP_VECTOR_FOR_EACH(operand, &search->operands.list)
		offer(search, found, info, *operand);
	OP_VECTOR_FOR_EACH(file, &search->files.list)
		if (strcmp(op_base_name(*file), base_name) == 0)
			offer(search, found, info, *file);
}

static struct op_error *add_link_places(const struct op_debug_link *link, const char *root,
					const char *path, struct op_strings *places)
{
	OP_AUTO_FREE char *rooted = op_format("%s%s", root, path);
	OP_AUTO_FREE char *packaged = op_format("%s" OP_DEBUG_ROOT "%.*s%s", root,
						(int)(op_base_name(path) - path), path, link->name);
	OP_TRY_ALLOC(rooted && packaged && op_debug_link_places(link, rooted, places) &&
		     op_strings_add(places, packaged));
	return NULL;
}

// Whether `binary`, which is NULL if the file at `path` did not open, is worth a warning.
static bool is_there(const char *path, const struct op_binary *binary)
{
	return binary || access(path, F_OK) == 0;
}

static void warn_of_refused(const struct op_search *search, const char *refused, const char *path,
			    struct op_found_files *found)
{
	found->code->was_blamed = true;
	OP_AUTO(op_binary) *binary = op_search_open(search, refused);
	const char *fault = !binary && errno == EACCES		? "may not be read" :
			    !binary || binary->is_cut		? "is damaged or cut short" :
			    binary->id.size > MOST_LINKED_BYTES ? "is over the limit of 16 GB" :
								  NULL;
	if (fault)
		op_notify(search->notices, "warning: the debug file %s %s, and is not used for %s.",
			  refused, fault, path);
	else
		op_notify(search->notices,
			  "warning: the debug file %s is of another build than the profiled %s, "
			  "or was changed since, and is not used.",
			  refused, path);
}

static struct op_error *offer_linked(const struct op_search *search,
				     const struct op_profile_image *image,
				     struct op_found_files *found, char **refused)
{
	const struct op_image_info *info = &image->info;
	struct op_debug_link link = op_elf_debug_link(&found->code->elf);
	if (!*link.name)
		return NULL;
	OP_SCOPED(op_strings) places = { 0 };
	OP_AUTO_FREE char *kept =
		op_format("%s/%s" OP_DEBUG_SUFFIX, image->store, info->store_name);
	OP_TRY_ALLOC(kept && (!*info->store_name || op_strings_add(&places, kept)));
	if (search->root)
		OP_TRY(add_link_places(&link, search->root, info->path, &places));
	OP_TRY(add_link_places(&link, "", info->path, &places));
	OP_TRY_ALLOC(op_debug_link_places(&link, found->code->path, &places));
	OP_VECTOR_FOR_EACH(file, &search->files.list)
		if (strcmp(op_base_name(*file), link.name) == 0)
			OP_TRY_ALLOC(op_strings_add(&places, *file));

	OP_VECTOR_FOR_EACH(place, &places.list) {
		OP_AUTO(op_binary) *binary = op_search_open(search, *place);
		if (binary && binary->id.size <= MOST_LINKED_BYTES &&
		    op_debug_link_matches(&link, &found->code->elf.build_id, binary->fd)) {
			OP_TRY_ALLOC(op_set_string(refused, binary->is_cut ? *place : NULL));
			offer_debug(found, &binary);
			return NULL;
		}
		OP_TRY_ALLOC(!is_there(*place, binary) || op_set_string(refused, *place));
	}
	return NULL;
}

static struct op_error *offer_packaged(const struct op_search *search, const char *root,
				       struct op_build_id build_id, struct op_found_files *found)
{
	OP_AUTO_FREE char *path = op_debug_path_of(root, &build_id);
	OP_TRY_ALLOC(path);
	if (build_id.size)
		offer(search, found, &(struct op_image_info){ .build_id = build_id }, path);
	return NULL;
}

struct op_error *op_search_add_build_places(const struct op_search *search,
					    const struct op_build_id *build_id,
					    struct op_strings *places)
{
	if (!build_id->size)
		return NULL;
	OP_AUTO_FREE char *rooted = op_debug_path_of(search->root, build_id);
	OP_AUTO_FREE char *packaged = op_debug_path_of(NULL, build_id);
	OP_TRY_ALLOC(rooted && packaged && (!search->root || op_strings_add(places, rooted)) &&
		     op_strings_add(places, packaged));
	const char *tail = packaged + strlen(OP_DEBUG_ROOT "/.build-id");
	OP_VECTOR_FOR_EACH(file, &search->files.list)
		OP_TRY_ALLOC(!op_ends_with(*file, tail) || op_strings_add(places, *file));
	return NULL;
}

static struct op_error *offer_by_build_id(const struct op_search *search,
					  struct op_found_files *found, char **refused)
{
	const struct op_build_id *id = &found->code->elf.build_id;
	OP_SCOPED(op_strings) places = { 0 };
	OP_TRY(op_search_add_build_places(search, id, &places));
	OP_VECTOR_FOR_EACH(place, &places.list) {
		OP_AUTO(op_binary) *binary = op_search_open(search, *place);
		if (binary && !binary->is_cut && op_build_id_equal(id, &binary->elf.build_id) &&
		    op_binary_same_code(found->code, binary))
			offer_debug(found, &binary);
		else if (is_there(*place, binary))
			OP_TRY_ALLOC(op_set_string(refused, *place));
	}
	return NULL;
}

struct op_error *op_search_debug_file(const struct op_search *search,
				      const struct op_profile_image *image,
				      struct op_found_files *found)
{
	const char *path = image->info.path;
	OP_AUTO_FREE char *refused = NULL;
	OP_AUTO_FREE char *usual_name = op_format("%s" OP_DEBUG_SUFFIX, op_base_name(path));
	OP_TRY_ALLOC(usual_name);
	OP_TRY(offer_by_build_id(search, found, &refused));
	if (!op_richest_file(found)->has_lines)
		OP_TRY(offer_linked(search, image, found, &refused));
	if (!op_richest_file(found)->has_lines && found->code->elf.build_id.size)
		offer_named(search, found,
			    &(struct op_image_info){ .build_id = found->code->elf.build_id },
			    usual_name);
	// Damage to the binary itself makes the right file look wrong, and gets its own warning.
	if (refused && !op_richest_file(found)->has_lines && !found->code->is_cut)
		warn_of_refused(search, refused, path, found);
	return NULL;
}

static struct op_fetcher *fetcher_for(const struct op_search *search,
				      const struct op_profile_image *image)
{
	return op_id_map_find(&search->unshown_builds, image->build) ? NULL : search->fetcher;
}

void op_search_server(const struct op_search *search, const struct op_profile_image *image,
		      struct op_found_files *found)
{
	if (!found->code || op_richest_file(found)->has_lines || found->has_asked_server)
		return;
	found->has_asked_server = true;
	OP_AUTO(op_binary) *binary = op_fetch(fetcher_for(search, image), OP_FETCH_DEBUG_DATA,
					      &found->code->elf.build_id, image->info.path);
	if (binary && !op_binary_same_code(found->code, binary))
		warn_of_refused(search, binary->path, image->info.path, found);
	else if (binary && is_richer(binary, op_richest_file(found))) {
		// Names may point into the old one.
		if (found->debug)
			found->lesser = found->debug;
		found->debug = OP_TAKE(binary);
	}
}

static void warn_of_missing(const struct op_search *search, const struct op_image_info *info,
			    bool copy_is_closed)
{
	static const char *const faults[] = {
		[OP_FAULT_GONE] = "could not be found. It was deleted or replaced, as by an "
				  "upgrade, before the recorder could open it. If its process "
				  "still runs, restart that, or record as root.",
		[OP_FAULT_DENIED] = "could not be read. The recorder was not allowed to open it.",
		[OP_FAULT_CHANGED] = "could not be read. It was changed or replaced after it was "
				     "mapped, and before the recorder could open it. Record again.",
		[OP_FAULT_TIMED_OUT] =
			"could not be read. Its filesystem did not answer the recorder in time.",
	};
	const char *why;
	if (info->fault && info->fault < OP_COUNT(faults))
		why = faults[info->fault];
	else if (!*info->store_name)
		why = "is not in a usable binary format.";
	else if (copy_is_closed)
		why = "could not be read. Its kept copy is private, since the file was not open to "
		      "all by that path; report as root.";
	else if (access(info->path, F_OK) == 0)
		why = "has changed since it was profiled, and the session has no copy. Give "
		      "--image-path a directory with the build that ran.";
	else
		why = "could not be found. The session has no copy; give --image-path a directory "
		      "that holds it.";
	op_notify(search->notices, "warning: %s %s", info->path, why);
}

struct op_error *op_search_image(const struct op_search *search,
				 const struct op_profile_image *image, struct op_found_files *found)
{
	const struct op_image_info *info = &image->info;
	OP_AUTO_FREE char *kept = op_format("%s/%s", image->store, info->store_name);
	OP_TRY_ALLOC(kept);
	found->code = *info->store_name ? op_search_open(search, kept) : NULL;
	bool copy_is_closed = *info->store_name && !found->code && errno == EACCES;
	if (found->code && found->code->id.size != info->file.size)
		op_binary_free(OP_TAKE(found->code));
	OP_AUTO_FREE char *rooted = op_format("%s%s", search->root ? search->root : "", info->path);
	OP_TRY_ALLOC(rooted);
	// Nothing could vouch for a file that the recorder never read, and its filesystem may hang.
	bool may_try_path = info->kind == OP_IMAGE_FILE && !info->fault;
	if (may_try_path && search->root)
		offer(search, found, info, rooted);
	if (may_try_path && !found->code)
		offer(search, found, info, info->path);
	if (search->root && info->build_id.size) {
		OP_AUTO_FREE char *archived = op_format("%s/" OP_BUILD_PREFIX "%s", image->store,
							op_build_id_text(&info->build_id).hex);
		OP_TRY_ALLOC(archived);
		offer(search, found, info, archived);
	}
	offer_named(search, found, info, op_base_name(info->path));
	if (!found->code)
		found->code = op_fetch(fetcher_for(search, image), OP_FETCH_EXECUTABLE,
				       &info->build_id, info->path);
	if (found->code)
		return op_search_debug_file(search, image, found);
	if (info->kind == OP_IMAGE_FILE)
		warn_of_missing(search, info, copy_is_closed);
	return NULL;
}

struct op_error *op_search_vmlinux(const struct op_search *search,
				   const struct op_profile_image *image,
				   struct op_found_files *found)
{
	const struct op_image_info *info = &image->info;
	OP_AUTO(op_error) *fault = NULL;
	if (image->vmlinux) {
		fault = op_vmlinux_check(image->vmlinux, &info->build_id, image->kernel_release);
		found->code = fault ? NULL : op_search_open(search, image->vmlinux);
	}
	OP_AUTO_FREE char *packaged_name = op_format("vmlinux-%s", image->kernel_release);
	OP_TRY_ALLOC(packaged_name);
	if (info->build_id.size) {
		offer_named(search, found, info, "vmlinux");
		offer_named(search, found, info, packaged_name);
		if (search->root)
			OP_TRY(offer_packaged(search, search->root, info->build_id, found));
	}
	if (found->code && !found->code->symbol_bytes && !found->debug)
		op_found_files_release(found);
	if (!found->code)
		op_notify_error(search->notices, OP_TAKE(fault));
	return NULL;
}

// False if the file is there, and is not of this build.
static bool offer_module(struct op_found_files *found, const struct op_image_info *info,
			 const char *path)
{
	if (found->code && found->code->has_lines)
		return true;
	OP_AUTO(op_binary) *binary = op_binary_open_module(path);
	if (!binary || !op_build_id_equal(&info->build_id, &binary->elf.build_id))
		return !binary && access(path, F_OK);
	struct op_binary **place = binary->has_code ? &found->code : &found->debug;
	if (!*place || is_richer(binary, *place)) {
		op_binary_free(*place);
		*place = OP_TAKE(binary);
	}
	return true;
}

struct op_error *op_search_module(const struct op_search *search,
				  const struct op_profile_image *image,
				  struct op_found_files *found)
{
	const struct op_image_info *info = &image->info;
	OP_AUTO_FREE char *name = op_store_name_of_module(&info->build_id);
	OP_AUTO_FREE char *kept = name ? op_format("%s/%s", image->store, name) : NULL;
	OP_AUTO_FREE char *packaged = op_debug_path_of(NULL, &info->build_id);
	OP_AUTO_FREE char *rooted = op_debug_path_of(search->root, &info->build_id);
	OP_TRY_ALLOC(kept && packaged && rooted);
	const char *refused = NULL, *module = op_base_name(info->path);
	OP_VECTOR_FOR_EACH(operand, &search->operands.list)
		offer_module(found, info, *operand);
	OP_VECTOR_FOR_EACH(file, &search->files.list)
		if (strstr(op_base_name(*file), ".ko") &&
		    op_names_module(op_base_name(*file), module) &&
		    !offer_module(found, info, *file))
			refused = *file;
	if (refused && !op_richest_file(found))
		op_notify(
			search->notices,
			"warning: %s is damaged, or of another build than the profiled module %s, "
			"and is not used.",
			refused, module);
	if (search->root)
		offer_module(found, info, rooted);
	offer_module(found, info, packaged);
	offer_module(found, info, kept);
	if (!found->code)
		found->code = OP_TAKE(found->debug);
	else if (found->debug && !is_richer(found->debug, found->code))
		op_binary_free(OP_TAKE(found->debug));
	return NULL;
}
