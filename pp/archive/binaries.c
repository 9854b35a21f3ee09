#include "pp/archive/binaries.h"

#include "libdb/image_store.h"
#include "pp/profile/one_build.h"
#include "pp/symbols/search_original.h"
#include "pp/symbols/symbol_loader.h"

struct wanted {
	const struct op_profile_image *image;
	bool is_on_disk;
};
OP_DEFINE_VECTOR(wanted_images, struct wanted)

// One image, and the files that were found for it.
struct job {
	struct op_archive *archive;
	const struct op_search *search;
	const struct op_profile_image *image;
	const struct op_found_files *files;
	const struct op_profile_image *holder; // The earlier image that has its path, or NULL.
};

// A new string.
static char *in_store(const char *prefix, const char *name, const char *suffix)
{
	return op_format(OP_ARCHIVED_IMAGES "/%s%s%s", prefix, name, suffix);
}

// A kept copy's name means nothing to people or scripts, so while the file itself is as it ran,
// that is listed.
static const char *original_of(const struct job *job, const struct op_binary *file)
{
	const struct op_image_info *info = &job->image->info;
	struct stat status;
	if (file != job->files->code || info->kind != OP_IMAGE_FILE || job->search->root ||
	    stat(info->path, &status))
		return NULL;
	struct op_file_id now = op_file_id_of(&status);
	return op_file_id_equal(now, info->file) &&
			       strcmp(op_base_name(file->path), info->store_name) == 0 ?
		       info->path :
		       NULL;
}

// Frees `path`, which is NULL when out of memory.
static struct op_error *add(const struct job *job, char *path, const struct op_binary *file,
			    uint64_t mtime)
{
	OP_AUTO_FREE char *owned = path;
	OP_TRY_ALLOC(owned);
	return op_archive_copy(job->archive, owned,
			       (struct op_archived_file){ .source = file->path,
							  .original = original_of(job, file),
							  .is_program = true,
							  .mtime = mtime },
			       file->fd);
}

static struct op_error *add_by_build_id(const struct job *job, const struct op_binary *file)
{
	return file && file->elf.build_id.size ?
		       add(job, op_debug_path_of(NULL, &file->elf.build_id), file, 0) :
		       NULL;
}

static struct op_error *add_split_file(const void *context, const char *path, const char *archived)
{
	const struct job *job = context;
	OP_AUTO(op_binary) *file =
		op_archive_has(job->archive, archived) ? NULL : op_binary_open(path);
	return file ? add(job, strdup(archived), file, 0) : NULL;
}

// The paths in debug data may be absolute, and so of no use in an archive. Ids serve.
static struct op_error *add_companions(const struct job *job, struct op_image_symbols *symbols)
{
	struct op_debug_owner owner = { job->search, job->image->info.path,
					op_richest_file(job->files) };
	OP_AUTO(op_binary) *shared = NULL;
	struct op_error *err = op_find_shared_debug(&owner, &shared);
	OP_TRY(op_image_symbols_blame(
		symbols, owner.file,
		op_error_within(err, "%s lacks inlined functions", owner.path)));
	OP_TRY(add_by_build_id(job, shared));
	// Split DWARF cannot do without this section, and other debug data need not be read.
	if (!op_elf_has_section(&owner.file->elf, ".debug_addr") &&
	    !op_elf_has_section(&owner.file->elf, ".zdebug_addr"))
		return NULL;
	OP_TRY(op_image_symbols_seek_debug_data(symbols));
	return symbols->debug_data ?
		       op_debug_visit_split_files(symbols->debug_data, add_split_file, job) :
		       NULL;
}

// Beside the binary at `code_path`, if a report would find it there.
static struct op_error *add_debug(const struct job *job, const char *code_path)
{
	const struct op_binary *code = job->files->code, *debug = job->files->debug;
	const char *store_name = job->image->info.store_name;
	if (!debug)
		return NULL;
	struct op_debug_link link = op_elf_debug_link(&code->elf);
	OP_AUTO_FREE char *beside = op_format(
		"%.*s.debug/%s", (int)(op_base_name(code_path) - code_path), code_path, link.name);
	OP_TRY_ALLOC(beside);
	if (*link.name && strspn(link.name, ".") < strlen(link.name) && !code->has_lines &&
	    !op_archive_has(job->archive, beside) &&
	    op_debug_link_matches(&link, &code->elf.build_id, debug->fd))
		return add(job, OP_TAKE(beside), debug, 0);
	if (debug->elf.build_id.size || !*store_name)
		return add_by_build_id(job, debug);
	return add(job, in_store("", store_name, OP_DEBUG_SUFFIX), debug, 0);
}

// A path in a session may be anything: one in the archive's own part of the tree, or one through
// a directory that was once a binary.
static bool may_take_path(const struct job *job)
{
	const char *path = job->image->info.path;
	OP_AUTO_FREE char *confined = op_confined_path(path);
	if (!confined || !*confined || strcmp(confined, path) != 0 ||
	    op_starts_with(path, OP_DEFAULT_SESSION_DIR "/"))
		return false;
	for (; *confined; *strrchr(confined, '/') = 0)
		if (op_archive_has(job->archive, confined))
			return false;
	return true;
}

static bool is_copy_of_holder(const struct job *job)
{
	const struct op_profile_image *ours = job->image, *theirs = job->holder;
	return theirs && theirs->build == ours->build && theirs->origin == ours->origin &&
	       ours->info.file.size == theirs->info.file.size &&
	       (ours->info.build_id.size || ours->info.file.mtime == theirs->info.file.mtime);
}

static struct op_error *add_program(const struct job *job)
{
	const struct op_image_info *info = &job->image->info;
	const struct op_binary *code = job->files->code;
	if (info->build_id.size && is_copy_of_holder(job))
		return NULL;
	// A report takes a kept copy only if it has the size of the file that ran.
	OP_AUTO_FREE char *stored =
		*info->store_name && code->id.size == info->file.size ?
			in_store("", info->store_name, "") :
			in_store(OP_BUILD_PREFIX, op_build_id_text(&info->build_id).hex, "");
	OP_TRY_ALLOC(stored);
	bool takes_path = info->kind == OP_IMAGE_FILE && !info->fault && may_take_path(job);
	if (takes_path)
		OP_TRY(add(job, strdup(info->path), code, info->file.mtime));
	// With no build id, the file at the path is known only by its mtime, which tar rounds.
	if (!takes_path || !info->build_id.size)
		OP_TRY(add(job, strdup(stored), code, info->file.mtime));
	return add_debug(job, takes_path ? info->path : stored);
}

// A report checks the file's own mtime, so that stays as it is.
static struct op_error *add_original(const struct job *job)
{
	const struct op_image_info *info = &job->image->info;
	if (is_copy_of_holder(job))
		return NULL;
	OP_AUTO_FREE char *path = !op_is_bare_module(info) && may_take_path(job) ?
					  strdup(info->path) :
					  op_spare_path_of_original("", info);
	OP_TRY_ALLOC(path);
	OP_TRY(add(job, strdup(path), job->files->code, 0));
	return add_debug(job, path);
}

static struct op_error *add_kernel(const struct job *job)
{
	const struct op_found_files *files = job->files;
	bool was_named = job->image->vmlinux && strcmp(job->image->vmlinux, files->code->path) == 0;
	if (!was_named || !may_take_path(job))
		return add_by_build_id(job, op_richest_file(files));
	OP_TRY(add(job, strdup(job->image->info.path), files->code, 0));
	return add_by_build_id(job, files->debug);
}

static struct op_error *add_module(const struct job *job)
{
	OP_AUTO_FREE char *name = op_store_name_of_module(&job->image->info.build_id);
	OP_TRY_ALLOC(name);
	OP_TRY(add(job, in_store("", name, ""), job->files->code, 0));
	return add_by_build_id(job, job->files->debug);
}

// The list of a kernel's or a module's symbols.
static struct op_error *add_kept_symbols(const struct job *job)
{
	const char *name = job->image->info.store_name;
	OP_AUTO_FREE char *source = op_format("%s/%s", job->image->store, name);
	OP_AUTO_FREE char *path = in_store("", name, "");
	OP_TRY_ALLOC(source && path);
	return op_archive_copy_if_there(job->archive, path, source);
}

static struct op_error *add_original_kallsyms(const struct job *job)
{
	const char *root = job->search->root;
	OP_SCOPED(op_buffer) text = { 0 };
	OP_AUTO_FREE char *source = op_format("%s" OP_KALLSYMS_IMAGE, root ? root : "");
	OP_TRY_ALLOC(source);
	OP_TRY(op_read_original_kallsyms(job->search, job->image, &text));
	// Anyone may open the live one, but not anyone sees its addresses.
	return op_archive_write(job->archive, OP_KALLSYMS_IMAGE,
				(struct op_archived_file){ .source = source, .is_private = !root },
				&text);
}

static struct op_error *add_image(struct job job, const struct op_profile *profile)
{
	const struct op_profile_image *image = job.image;
	enum op_image_kind kind = image->info.kind;
	if (image->origin == OP_FROM_ORIGINALS_JIT) // Its file is part of the session.
		return NULL;
	OP_SCOPED(op_image_symbols) symbols = { 0 };
	OP_TRY(op_image_symbols_load(&symbols, job.search, profile, image - profile->images.items));
	OP_TRY(op_image_symbols_seek_file(&symbols));
	if (!symbols.is_kernel)
		op_search_server(job.search, image, &symbols.files);
	job.files = &symbols.files;
	if (kind != OP_IMAGE_FILE && kind != OP_IMAGE_VDSO && *image->info.store_name)
		OP_TRY(add_kept_symbols(&job));
	if (!symbols.files.code)
		return op_image_is_original(image) && symbols.symbols.count ?
			       add_original_kallsyms(&job) :
			       NULL;
	OP_TRY(op_image_is_original(image) ? add_original(&job) :
	       kind == OP_IMAGE_KERNEL	   ? add_kernel(&job) :
	       kind == OP_IMAGE_MODULE	   ? add_module(&job) :
					     add_program(&job));
	return add_companions(&job, &symbols);
}

// Of one path, the build that opgprof and opannotate would choose comes first, and gets the path.
static int compare_wanted(const void *left, const void *right)
{
	const struct wanted *a = left, *b = right;
	int order = strcmp(a->image->info.path, b->image->info.path);
	order = order ? order : OP_COMPARE(b->is_on_disk, a->is_on_disk);
	return order ? order : op_compare_image_ages(b->image, a->image);
}

static struct op_error *list_wanted(const struct op_profile *profile, struct op_u32s *needed,
				    struct wanted_images *wanted)
{
	OP_SCOPED(op_u32s) is_listed = { 0 };
	OP_TRY_ALLOC(op_u32s_extend(&is_listed, profile->images.count));
	for (size_t node = needed->count; node-- > OP_CUT_ROOTS;) {
		if (!needed->items[node])
			continue;
		needed->items[op_node_at(&profile->stacks.nodes, node).parent] = true;
		uint32_t index = op_profile_frame(profile, node).image;
		if (is_listed.items[index])
			continue;
		is_listed.items[index] = true;
		const struct op_profile_image *image = &profile->images.items[index];
		bool has_file = image->info.kind == OP_IMAGE_FILE && !image->info.fault;
		OP_TRY_ALLOC(wanted_images_push(
			wanted,
			(struct wanted){ image, has_file && op_image_is_on_disk(profile, image) }));
	}
	wanted_images_sort(wanted, compare_wanted);
	return NULL;
}

struct op_error *op_archive_binaries(struct op_archive *archive, const struct op_search *search,
				     const struct op_profile *profile, struct op_u32s *needed)
{
	OP_SCOPED(wanted_images) wanted = { 0 };
	OP_TRY(list_wanted(profile, needed, &wanted));
	struct job job = { .archive = archive, .search = search };
	OP_VECTOR_FOR_EACH(each, &wanted) {
		const char *path = each->image->info.path;
		job.image = each->image;
		if (job.holder && strcmp(job.holder->info.path, path) != 0)
			job.holder = NULL;
		bool was_free = !op_archive_has(archive, path);
		OP_TRY(add_image(job, profile));
		if (was_free && op_archive_has(archive, path))
			job.holder = each->image;
	}
	return NULL;
}
