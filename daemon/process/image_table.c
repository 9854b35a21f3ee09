#include "daemon/process/image_table.h"

#include <poll.h>

#include "daemon/process/debug_frame.h"
#include "libutil/file.h"
#include "libutil/map.h"

#define READ_TIME_LIMIT (5 * OP_SECOND)
#define COPY_TIME_LIMIT (300 * OP_SECOND)
// A build runs the same compiler again and again; its tables should be there.
#define UNUSED_LIFETIME (30 * OP_SECOND)

OP_DEFINE_MAP(file_map, struct op_file_id, struct op_image *, op_file_id_hash, op_file_id_equal)
OP_DEFINE_VECTOR(file_ids, struct op_file_id)

struct op_image_table {
	struct op_image_options options;
	struct op_image_keeper keeper;
	struct op_jobs *reads;
	struct file_map files;
	struct op_image *unmapped, *unknown_kernel, *skipped;
	uint64_t last_serial;
	bool has_news, is_out_of_memory;
};
OP_DEFINE_AUTO(op_image_table)

// First it opens a mapping's file; then, if that version is new to us, another one reads it.
struct read_job {
	struct op_job job;
	struct op_image_table *table; // These three are only for finish().
	struct op_binding *binding;
	struct op_image *image;

	const struct op_source_ops *source;
	struct op_mapping mapping;
	struct op_strings strings;
	struct op_mapper mapper;
	bool wants_tables;

	enum op_image_fault fault;
	struct op_opened_file file;
	bool is_elf, lacked_memory;
	struct op_build_id build_id;
	struct op_debug_link link;
	struct op_unwind_tables *tables;
};

static struct read_job *read_job_of(struct op_job *base)
{
	return OP_CONTAINER(base, struct read_job, job);
}

static struct read_job *new_job(struct op_image_table *table, const struct op_job_ops *ops,
				struct op_mapper mapper)
{
	struct read_job *job = malloc(sizeof(*job));
	table->is_out_of_memory |= !job;
	if (job)
		*job = (struct read_job){ .job = { .ops = ops, .uid = mapper.uid },
					  .table = table,
					  .source = table->options.source,
					  .mapper = mapper,
					  .wants_tables = table->options.wants_tables,
					  .file.fd = -1 };
	return job;
}

static void free_job(struct op_job *base)
{
	struct read_job *job = read_job_of(base);
	op_strings_release(&job->strings);
	op_unwind_tables_free(job->tables);
	op_close(&job->file.fd);
	free(job);
}

// Out of memory, the next collect fails. Until then any image will do.
static struct op_image *new_image(struct op_image_table *table, const struct op_image_info *info)
{
	struct op_image *image = op_image_new(++table->last_serial, info);
	table->is_out_of_memory |= !image;
	return image ? image : op_image_ref(table->unmapped);
}

static struct op_image *unread_image(struct op_image_table *table, const struct op_mapping *mapping,
				     enum op_image_fault fault)
{
	struct op_image_info info = { .kind = mapping->kind,
				      .fault = fault,
				      .path = mapping->path,
				      .build_id = mapping->build_id };
	info.file = (struct op_file_id){ .device = mapping->device, .inode = mapping->inode };
	return new_image(table, &info);
}

static void run_load(struct op_job *base)
{
	struct read_job *job = read_job_of(base);
	// Closing this one may hang too, so it never leaves the worker.
	OP_AUTO_FD int fd = op_reopen(job->file.fd);
	if (fd < 0) {
		job->fault = OP_FAULT_DENIED;
		return;
	}
	OP_SCOPED(op_elf) elf = { 0 };
	job->is_elf = op_elf_open(&elf, fd);
	if (!job->is_elf)
		return;
	job->build_id = elf.build_id;
	job->link = op_elf_debug_link(&elf);
	OP_AUTO(op_error) *err =
		job->wants_tables ? op_unwind_tables_load(&elf, fd, &job->tables) : NULL;
	job->lacked_memory = err != NULL;
	if (job->tables && op_unwind_tables_lack_rules(job->tables))
		op_add_debug_frame(job->tables,
				   &(struct op_debug_search){ job->source, job->mapper.tid,
							      job->mapping.path, &job->build_id,
							      &job->link });
	if (!op_file_is_unchanged(fd, &job->file.id))
		job->fault = OP_FAULT_CHANGED;
}

// One huge file must not end the recording.
static void warn_of_memory(const struct read_job *job, const char *path)
{
	op_notify(job->table->options.notices,
		  "warning: there was no memory to read %s, so stacks are cut there", path);
}

static void forget(struct op_image_table *table, struct op_image *image)
{
	struct op_image **known = file_map_find(&table->files, image->info.file);
	if (!known || *known != image)
		return;
	file_map_remove(&table->files, image->info.file);
	op_image_unref(image);
}

static void finish_load(struct op_job *base, bool timed_out)
{
	struct read_job *job = read_job_of(base);
	struct op_image_table *table = job->table;
	struct op_image *image = job->image;
	image->is_loading = false;
	image->serial = ++table->last_serial;
	image->info.fault = timed_out ? OP_FAULT_TIMED_OUT : job->fault;
	table->has_news = true;
	if (image->info.fault || !job->is_elf) {
		image->info.store_name = "";
	} else {
		image->info.build_id = job->build_id;
		image->tables = OP_TAKE(job->tables);
		image->lost_tables = job->lacked_memory;
		if (job->lacked_memory)
			warn_of_memory(job, image->info.path);
		op_keep_file(&table->keeper, image, op_take_fd(&job->file.fd), &job->link,
			     job->mapper);
	}
	// It only queued behind one user's files, so it may yet be read for another.
	if (timed_out && !base->abandoned)
		forget(table, image);
	op_image_unref(image);
}

static const struct op_job_ops load_ops = { run_load, finish_load, free_job };

static struct op_image *image_of_opened(struct op_image_table *table, struct read_job *opened)
{
	struct op_image **known = file_map_find(&table->files, opened->file.id);
	if (known && strcmp((*known)->info.path, opened->mapping.path) == 0)
		return op_image_ref(*known);

	OP_AUTO_FREE char *store_name = op_store_name_of(&opened->file.id);
	struct op_image_info info = { .kind = opened->mapping.kind,
				      .path = opened->mapping.path,
				      .store_name = store_name,
				      .file = opened->file.id };
	struct op_image *image = new_image(table, &info);
	struct op_image **place = file_map_insert(&table->files, info.file);
	table->is_out_of_memory |= !store_name || !place;
	// Hard links give one file several names. The latest is likely to come again.
	if (place) {
		op_image_unref(*place);
		*place = op_image_ref(image);
	}
	struct read_job *job =
		table->is_out_of_memory ? NULL : new_job(table, &load_ops, opened->mapper);
	if (job) {
		job->mapping.path = op_strings_keep(&job->strings, info.path);
		image->is_loading = true;
		job->image = op_image_ref(image);
		job->file = (struct op_opened_file){ op_take_fd(&opened->file.fd), info.file };
		op_jobs_submit(table->reads, &job->job);
	}
	return image;
}

static void run_open(struct op_job *base)
{
	struct read_job *job = read_job_of(base);
	errno = 0;
	job->fault = job->source->open_file(&job->mapping, job->mapper, &job->file);
	job->lacked_memory = job->fault && errno == ENOMEM;
}

static void finish_open(struct op_job *base, bool timed_out)
{
	struct read_job *job = read_job_of(base);
	struct op_binding *binding = job->binding;
	enum op_image_fault fault = timed_out ? OP_FAULT_TIMED_OUT : job->fault;
	if (!timed_out && job->lacked_memory)
		warn_of_memory(job, binding->mapping.path);
	op_image_unref(binding->image);
	binding->image = fault ? unread_image(job->table, &binding->mapping, fault) :
				 image_of_opened(job->table, job);
	binding->is_opening = false;
	job->table->has_news = true;
	op_binding_unref(binding);
}

static const struct op_job_ops open_ops = { run_open, finish_open, free_job };

static void begin_open(struct op_image_table *table, struct op_binding *binding,
		       struct op_mapper mapper)
{
	struct read_job *job = new_job(table, &open_ops, mapper);
	if (!job)
		return;
	if (!op_mapping_copy(&job->mapping, &binding->mapping, &job->strings)) {
		table->is_out_of_memory = true;
		free_job(&job->job);
		return;
	}
	job->binding = op_binding_ref(binding);
	binding->is_opening = true;
	op_jobs_submit(table->reads, &job->job);
}

static struct op_image *kernel_image(struct op_image_table *table, const struct op_mapping *mapping)
{
	bool is_hidden = !mapping->symbols_name;
	bool has_vmlinux = mapping->kind == OP_IMAGE_KERNEL && table->options.vmlinux && !is_hidden;
	struct op_image_info info = {
		.kind = mapping->kind,
		.fault = is_hidden ? OP_FAULT_DENIED : OP_FAULT_NONE,
		.path = has_vmlinux ? table->options.vmlinux : mapping->path,
		.store_name = mapping->symbols_name,
		.build_id = mapping->build_id,
	};
	struct op_image *image = new_image(table, &info);
	image->hides_offsets |= is_hidden;
	if (*image->info.store_name || (mapping->kind == OP_IMAGE_MODULE && !is_hidden))
		op_keep_symbols(&table->keeper, mapping);
	return image;
}

// A backlog of samples fills the queue too. Each job that leaves it is news, and then they ask
// again.
static void turn_away(struct op_image_table *table, struct op_binding *binding)
{
	uint64_t now = op_now(CLOCK_MONOTONIC);
	if (!binding->turned_away_at)
		binding->turned_away_at = now;
	if (now - binding->turned_away_at > READ_TIME_LIMIT)
		binding->image = unread_image(table, &binding->mapping, OP_FAULT_TIMED_OUT);
}

static void begin_binding(struct op_image_table *table, struct op_binding *binding,
			  struct op_mapper mapper)
{
	const struct op_mapping *mapping = &binding->mapping;
	if (mapping->kind == OP_IMAGE_BPF || mapping->kind == OP_IMAGE_NAME)
		binding->image = new_image(table, &(struct op_image_info){ .kind = mapping->kind,
									   .path = mapping->path });
	else if (op_image_is_kernel(mapping->kind))
		binding->image = kernel_image(table, mapping);
	else if (mapping->kind == OP_IMAGE_ANONYMOUS)
		binding->image = new_image(
			table, &(struct op_image_info){ .kind = mapping->kind,
							.path = mapping->path,
							.pid = mapper.pid,
							.start = mapping->start,
							.size = mapping->end - mapping->start });
	else if (!table->options.source->is_replay && op_jobs_are_crowded(table->reads, mapper.uid))
		turn_away(table, binding);
	else
		begin_open(table, binding, mapper);
}

struct op_image *op_image_table_bind(struct op_image_table *table, struct op_binding *binding,
				     struct op_mapper mapper, bool must_answer)
{
	if (!binding->image && !binding->is_opening)
		begin_binding(table, binding, mapper);
	if (op_binding_is_ready(binding))
		return binding->image;
	if (must_answer && !binding->image)
		binding->image = unread_image(table, &binding->mapping, OP_FAULT_TIMED_OUT);
	return must_answer ? binding->image : NULL;
}

struct op_image *op_image_table_nowhere(const struct op_image_table *table, bool in_kernel)
{
	return in_kernel ? table->unknown_kernel : table->unmapped;
}

struct op_image *op_image_table_skipped(const struct op_image_table *table)
{
	return table->skipped;
}

static struct op_image *new_nowhere(struct op_image_table *table, enum op_image_kind kind,
				    const char *name)
{
	struct op_image *image = op_image_new(
		++table->last_serial,
		&(struct op_image_info){ .kind = kind, .fault = OP_FAULT_UNMAPPED, .path = name });
	if (image)
		image->hides_offsets = true;
	return image;
}

struct op_error *op_image_table_new(const struct op_image_options *options,
				    struct op_image_table **ret)
{
	OP_AUTO(op_image_table) *table = calloc(1, sizeof(*table));
	OP_TRY_ALLOC(table);
	table->options = *options;
	table->keeper = (struct op_image_keeper){ .source = options->source,
						  .dir = options->dir,
						  .is_durable = options->is_durable,
						  .notices = options->notices };
	OP_TRY_ALLOC(table->unmapped = new_nowhere(table, OP_IMAGE_NAME, "[unmapped]"));
	OP_TRY_ALLOC(table->unknown_kernel =
			     new_nowhere(table, OP_IMAGE_KERNEL, "[unknown-kernel-code]"));
	struct op_image_info skipped = { .kind = OP_IMAGE_NAME, .path = OP_SKIPPED_IMAGE };
	OP_TRY_ALLOC(table->skipped = op_image_new(++table->last_serial, &skipped));
	OP_TRY(op_jobs_new(READ_TIME_LIMIT, &table->reads));
	OP_TRY(op_jobs_new(COPY_TIME_LIMIT, &table->keeper.jobs));
	*ret = OP_TAKE(table);
	return NULL;
}

void op_image_table_free(struct op_image_table *table)
{
	if (!table)
		return;
	op_jobs_free(table->reads);
	op_jobs_free(table->keeper.jobs);
	OP_MAP_FOR_EACH(slot, &table->files)
		op_image_unref(slot->value);
	file_map_release(&table->files);
	op_image_unref(table->unmapped);
	op_image_unref(table->unknown_kernel);
	op_image_unref(table->skipped);
	free(table);
}

int op_image_table_fd(const struct op_image_table *table)
{
	return op_jobs_fd(table->reads);
}

struct op_error *op_image_table_collect(struct op_image_table *table, bool *has_news)
{
	op_jobs_collect(table->reads);
	op_jobs_collect(table->keeper.jobs);
	*has_news = table->has_news;
	table->has_news = false;
	return table->is_out_of_memory ? &op_out_of_memory : NULL;
}

bool op_image_table_await_copies(struct op_image_table *table, uint64_t time, uint64_t patience)
{
	if (!op_jobs_pending(table->keeper.jobs, time))
		return false;
	poll(&(struct pollfd){ .fd = op_jobs_fd(table->keeper.jobs), .events = POLLIN }, 1,
	     (int)(patience / OP_MILLISECOND));
	return true;
}

struct op_error *op_image_table_sweep(struct op_image_table *table, uint64_t time)
{
	OP_SCOPED(file_ids) unused = { 0 };
	OP_MAP_FOR_EACH(slot, &table->files) {
		if (slot->value->references > 1 || !slot->value->last_used)
			slot->value->last_used = time;
		else if (slot->value->last_used + UNUSED_LIFETIME < time)
			OP_TRY_ALLOC(file_ids_push(&unused, slot->key));
	}
	OP_VECTOR_FOR_EACH(id, &unused) {
		struct op_image **image = file_map_find(&table->files, *id);
		op_image_unref(image ? *image : NULL);
		file_map_remove(&table->files, *id);
	}
	return NULL;
}

bool op_image_table_list_kept(const struct op_image_table *table, struct op_strings *names)
{
	OP_MAP_FOR_EACH(slot, &table->files)
		if (!op_strings_add(names, slot->value->info.store_name))
			return false;
	return true;
}
