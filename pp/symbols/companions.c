#include "pp/symbols/companions.h"

#include <inttypes.h>

// Frees `place`, which is NULL when out of memory.
static bool add_place(struct op_strings *places, char *place)
{
	OP_AUTO_FREE char *owned = place;
	return owned && (op_strings_has(places, owned) || op_strings_add(places, owned));
}

static char *beside(const char *path, const char *name)
{
	return op_format("%.*s%s", *name == '/' ? 0 : (int)(op_base_name(path) - path), path, name);
}

static bool add_rooted(const struct op_search *search, const char *path, struct op_strings *places)
{
	return path && add_place(places, strdup(path)) &&
	       (!search->root || add_place(places, op_format("%s%s", search->root, path)));
}

static bool add_from_image_path(const struct op_search *search, const char *name,
				struct op_strings *places)
{
	OP_VECTOR_FOR_EACH(file, &search->files.list)
		if (strcmp(op_base_name(*file), op_base_name(name)) == 0 &&
		    !op_strings_add(places, *file))
			return false;
	return true;
}

struct op_error *op_find_shared_debug(const struct op_debug_owner *owner, struct op_binary **ret)
{
	const struct op_search *search = owner->search;
	struct op_shared_debug_link link = op_binary_shared_debug_link(owner->file);
	if (!link.build_id.size)
		return NULL;
	OP_SCOPED(op_strings) places = { 0 };
	OP_AUTO_FREE char *real = realpath(owner->file->path, NULL);
	OP_AUTO_FREE char *named = beside(owner->path, link.path);
	OP_TRY(op_search_add_build_places(search, &link.build_id, &places));
	OP_TRY_ALLOC(add_place(&places, beside(real ? real : owner->file->path, link.path)) &&
		     add_rooted(search, named, &places) &&
		     add_from_image_path(search, link.path, &places));
	OP_VECTOR_FOR_EACH(place, &places.list) {
		OP_AUTO(op_binary) *each = op_search_open(search, *place);
		if (each && !each->is_cut &&
		    op_build_id_equal(&each->elf.build_id, &link.build_id)) {
			*ret = OP_TAKE(each);
			return NULL;
		}
	}
	*ret = op_fetch(search->fetcher, OP_FETCH_DEBUG_DATA, &link.build_id, link.path);
	if (*ret)
		return NULL;
	return op_error_advise(op_error_new(ENOENT,
					    "%s, which holds part of its debug data, could not be "
					    "found, or is damaged or of another build",
					    link.path),
			       "Give --image-path a directory that holds it.");
}

char *op_split_path_of(const char *root, uint64_t id, const char *suffix)
{
	return op_format("%s" OP_DEBUG_ROOT "/.split/%016" PRIx64 "%s", root ? root : "", id,
			 suffix);
}

struct op_error *op_add_package_places(const struct op_debug_owner *owner, uint64_t id,
				       struct op_strings *places)
{
	const struct op_search *search = owner->search;
	const char *debug = owner->file->path;
	int stem = (int)(strlen(debug) - (op_ends_with(debug, ".debug") ? strlen(".debug") : 0));
	OP_AUTO_FREE char *usual = op_format("%s.dwp", owner->path);
	OP_AUTO_FREE char *packaged = op_format(OP_DEBUG_ROOT "%s.dwp", owner->path);
	OP_TRY_ALLOC(
		(!search->root || add_place(places, op_split_path_of(search->root, id, ".dwp"))) &&
		add_rooted(search, usual, places) && add_rooted(search, packaged, places) &&
		add_place(places, op_format("%s.dwp", debug)) &&
		add_place(places, op_format("%.*s.dwp", stem, debug)) &&
		add_from_image_path(search, usual, places));
	return NULL;
}

struct op_error *op_add_split_places(const struct op_debug_owner *owner,
				     const struct op_skeleton *skeleton, struct op_strings *places)
{
	const struct op_search *search = owner->search;
	const char *name = skeleton->name;
	OP_AUTO_FREE char *written = *name == '/' || !*skeleton->dir ?
					     strdup(name) :
					     op_format("%s/%s", skeleton->dir, name);
	OP_AUTO_FREE char *near = written ? beside(owner->path, written) : NULL;
	OP_TRY_ALLOC(add_rooted(search, near, places) && add_place(places, strdup(written)) &&
		     (!search->root ||
		      add_place(places, op_split_path_of(search->root, skeleton->id, ".dwo"))) &&
		     add_place(places, beside(owner->path, name)) &&
		     add_place(places, beside(owner->path, op_base_name(name))) &&
		     add_from_image_path(search, name, places));
	return NULL;
}
