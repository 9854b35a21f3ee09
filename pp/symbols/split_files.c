#include "pp/symbols/split_files.h"

static void op_split_file_release(struct op_split_file *file)
{
	free(file->path);
	op_dwarf_file_release(&file->contents);
}

void op_split_files_release(struct op_split_files *files)
{
	OP_VECTOR_FOR_EACH(file, &files->list)
		op_split_file_release(file);
	op_split_file_list_release(&files->list);
}

// A file that is there and cannot be read is added too, as one that holds no unit.
static struct op_error *add_file(struct op_split_files *files, const char *path, bool is_package)
{
	if (access(path, F_OK))
		return NULL;
	OP_TRY_ALLOC(op_split_file_list_push(&files->list,
					     (struct op_split_file){ .is_package = is_package }));
	struct op_split_file *file = &files->list.items[files->list.count - 1];
	OP_TRY_ALLOC(file->path = strdup(path));
	OP_AUTO(op_binary) *binary = op_binary_open(path);
	OP_AUTO(op_error) *err = binary ? op_dwarf_file_read(&file->contents, binary, true) : NULL;
	if (err)
		op_dwarf_file_release(&file->contents);
	return NULL;
}

static struct op_error *seek_packages(struct op_split_files *files)
{
	if (files->has_sought_packages)
		return NULL;
	files->has_sought_packages = true;
	OP_SCOPED(op_strings) places = { 0 };
	OP_TRY(op_add_package_places(files->owner, files->id, &places));
	OP_VECTOR_FOR_EACH(place, &places.list)
		OP_TRY(add_file(files, *place, true));
	return NULL;
}

struct op_error *op_split_files_open(struct op_split_files *files,
				     const struct op_skeleton *skeleton, struct op_split_unit *unit,
				     const struct op_split_file **ret)
{
	OP_TRY(seek_packages(files));
	const char *refused = NULL;
	for (size_t i = 0; i < files->list.count && files->list.items[i].is_package; i++) {
		*ret = &files->list.items[i];
		if (op_split_unit_open(unit, skeleton, &(*ret)->contents.parts))
			return NULL;
		refused = (*ret)->path;
	}
	OP_SCOPED(op_strings) places = { 0 };
	OP_TRY(op_add_split_places(files->owner, skeleton, &places));
	OP_VECTOR_FOR_EACH(place, &places.list) {
		size_t before = files->list.count;
		OP_TRY(add_file(files, *place, false));
		if (files->list.count == before)
			continue;
		*ret = &files->list.items[before];
		if (op_split_unit_open(unit, skeleton, &(*ret)->contents.parts))
			return NULL;
		refused = *place;
		op_split_file_release(&files->list.items[--files->list.count]);
	}
	return op_error_advise(
		refused ? op_error_new(EBADMSG, "%s is unreadable, damaged or of another build",
				       refused) :
			  op_error_new(ENOENT, "neither %s nor %s.dwp could be found",
				       places.list.items[0], files->owner->path),
		"Give --image-path a directory with the .dwo or .dwp files of that build.");
}
