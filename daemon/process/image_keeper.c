#include "daemon/process/image_keeper.h"

#include "libutil/file.h"

// One cause, such as a full disk, fails them all.
#define MOST_WARNINGS 3

struct keep_job {
	struct op_job job;
	struct op_image_keeper *keeper; // Only for finish().
	const struct op_source_ops *source;
	struct op_image_store store;
	struct op_strings strings;
	struct op_mapping mapping; // Of a file, only the kind, the path and the build id.
	const char *store_name;
	struct op_buffer symbols;

	int fd;
	struct op_file_id id;
	struct op_debug_link link;
	struct op_mapper mapper;

	struct op_error *err;
};

static struct op_error *copy_unless_kept(const struct keep_job *job, const char *name,
					 const char *path, int fd, const struct op_file_id *id)
{
	bool is_shared = job->mapping.kind == OP_IMAGE_VDSO ||
			 job->source->may_open(&job->store.access.reader, path, fd);
	return op_image_store_reuse(&job->store, name, is_shared) ?
		       NULL :
		       op_image_store_copy(&job->store, name, fd, id, is_shared);
}

// Under /usr, debug files come from packages, and reports find them by build id.
static struct op_error *keep_debug_file(const struct keep_job *job)
{
	if (!*job->link.name || op_starts_with(job->mapping.path, "/usr/"))
		return NULL;
	OP_SCOPED(op_strings) places = { 0 };
	OP_AUTO_FREE char *name = op_format("%s" OP_DEBUG_SUFFIX, job->store_name);
	OP_TRY_ALLOC(name && op_debug_link_places(&job->link, job->mapping.path, &places));
	OP_VECTOR_FOR_EACH(place, &places.list) {
		OP_AUTO_FD int fd = job->source->open_path(*place, job->mapper.tid);
		struct stat status;
		if (fd < 0 || fstat(fd, &status) || (uint64_t)status.st_size > OP_KEPT_FILE_LIMIT ||
		    !op_debug_link_matches(&job->link, &job->mapping.build_id, fd))
			continue;
		struct op_file_id id = op_file_id_of(&status);
		return op_error_within(copy_unless_kept(job, name, *place, fd, &id),
				       "its debug file %s", *place);
	}
	return NULL;
}

// Reports check its build id, which is out of our reach if the file is compressed.
static struct op_error *keep_module_file(const struct keep_job *job)
{
	struct op_opened_file file = { .fd = -1 };
	if (!job->mapping.build_id.size ||
	    job->source->open_file(&job->mapping, (struct op_mapper){ 0 }, &file))
		return NULL;
	OP_AUTO_FD int found = file.fd;
	OP_AUTO_FD int fd = op_reopen(found);
	OP_SCOPED(op_elf) elf = { 0 };
	if (fd < 0 ||
	    (op_elf_open(&elf, fd) && !op_build_id_equal(&elf.build_id, &job->mapping.build_id)))
		return NULL;
	OP_AUTO_FREE char *path = op_path_of_fd(fd);
	OP_AUTO_FREE char *name = op_store_name_of_module(&job->mapping.build_id);
	OP_TRY_ALLOC(name);
	return copy_unless_kept(job, name, path ? path : "/", fd, &file.id);
}

static struct op_error *keep_symbols(struct keep_job *job)
{
	if (!*job->store_name || op_image_store_reuse(&job->store, job->store_name, true))
		return NULL;
	if (job->mapping.symbols)
		op_buffer_add(&job->symbols, job->mapping.symbols, strlen(job->mapping.symbols));
	else if (!job->symbols.size)
		OP_TRY(job->source->read_symbols(&job->mapping, &job->symbols));
	return op_image_store_write(&job->store, job->store_name, &job->symbols);
}

static struct op_error *keep(struct keep_job *job)
{
	if (!op_image_is_kernel(job->mapping.kind)) {
		OP_AUTO_FD int fd = op_reopen(job->fd);
		if (fd < 0)
			return op_error_errno("cannot open it");
		OP_TRY(copy_unless_kept(job, job->store_name, job->mapping.path, fd, &job->id));
		return keep_debug_file(job);
	}
	OP_AUTO(op_error) *err = keep_symbols(job);
	if (job->mapping.kind == OP_IMAGE_MODULE)
		OP_TRY(keep_module_file(job));
	return OP_TAKE(err);
}

static void run_keep(struct op_job *base)
{
	struct keep_job *job = OP_CONTAINER(base, struct keep_job, job);
	job->err = keep(job);
	op_close(&job->fd);
}

static void warn(struct op_image_keeper *keeper, const struct op_mapping *mapping,
		 const char *cause)
{
	uint64_t subject = op_hash_string(mapping->path);
	if (subject == keeper->last_failed || ++keeper->failures > MOST_WARNINGS)
		return;
	keeper->last_failed = subject;
	op_notify(keeper->notices, "warning: %s is not kept with the session: %s. %s",
		  mapping->path, cause,
		  mapping->kind == OP_IMAGE_KERNEL ?
			  "Its samples will have no names." :
			  "Reports will need the file itself, unchanged.");
}

static void finish_keep(struct op_job *base, bool timed_out)
{
	struct keep_job *job = OP_CONTAINER(base, struct keep_job, job);
	if (timed_out || job->err)
		warn(job->keeper, &job->mapping,
		     timed_out ? "copying it took too long" : job->err->cause);
}

static void free_keep(struct op_job *base)
{
	struct keep_job *job = OP_CONTAINER(base, struct keep_job, job);
	op_image_store_release(&job->store);
	op_strings_release(&job->strings);
	op_buffer_release(&job->symbols);
	op_close(&job->fd);
	op_error_free(job->err);
	free(job);
}

static const struct op_job_ops keep_ops = { run_keep, finish_keep, free_keep };

// Takes the draft's fd and symbols.
static void submit(struct op_image_keeper *keeper, struct keep_job *draft)
{
	struct keep_job *job = malloc(sizeof(*job));
	if (!job) {
		op_close(&draft->fd);
		op_buffer_release(&draft->symbols);
		warn(keeper, &draft->mapping, op_out_of_memory.cause);
		return;
	}
	*job = *draft;
	job->job = (struct op_job){ .ops = &keep_ops, .uid = draft->mapper.uid };
	job->keeper = keeper;
	job->source = keeper->source;
	OP_AUTO(op_error) *err = op_image_store_open(&job->store, keeper->dir, keeper->is_durable);
	if (!err && !keeper->source->is_replay && op_jobs_are_crowded(keeper->jobs, job->job.uid))
		err = op_error_new(EAGAIN, "too many of its user's files wait to be copied");
	job->store_name = op_strings_keep(&job->strings, draft->store_name);
	if (!err && job->store_name &&
	    op_mapping_copy(&job->mapping, &draft->mapping, &job->strings)) {
		op_jobs_submit(keeper->jobs, &job->job);
		return;
	}
	warn(keeper, &draft->mapping, err ? err->cause : op_out_of_memory.cause);
	free_keep(&job->job);
}

void op_keep_file(struct op_image_keeper *keeper, const struct op_image *image, int fd,
		  const struct op_debug_link *link, struct op_mapper mapper)
{
	const struct op_image_info *info = &image->info;
	struct op_mapping mapping = { .kind = info->kind,
				      .path = info->path,
				      .build_id = info->build_id };
	submit(keeper, &(struct keep_job){ .mapping = mapping,
					   .store_name = info->store_name,
					   .fd = fd,
					   .id = info->file,
					   .link = *link,
					   .mapper = mapper });
}

void op_keep_symbols(struct op_image_keeper *keeper, const struct op_mapping *mapping)
{
	struct keep_job draft = { .mapping = *mapping,
				  .store_name = mapping->symbols_name,
				  .fd = -1 };
	if (mapping->ready_symbols) {
		draft.symbols = *mapping->ready_symbols;
		*mapping->ready_symbols = (struct op_buffer){ 0 };
	}
	submit(keeper, &draft);
}
