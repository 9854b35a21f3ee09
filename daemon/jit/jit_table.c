#include "daemon/jit/jit_table.h"

#include <inttypes.h>
#include <poll.h>

#include "daemon/jit/follower.h"
#include "libdb/segment_writer.h"
#include "libutil/user_share.h"

#define VISIT_TIME_LIMIT (20 * OP_SECOND)
// Most files have no times, so code that is replaced is dated by when we look.
#define BUSY_INTERVAL (15 * OP_MILLISECOND)
#define IDLE_INTERVAL OP_SECOND
// A sample may wait this long, and other threads may outlive the first.
#define AFTERLIFE (6 * OP_SECOND)
#define OWN_SERIALS (UINT64_C(1) << 63)
#define MOST_WARNINGS 10
// A follower holds up to 10, and one user's may take half of all.
#define DESCRIPTORS_FOR_A_FOLLOWER 20
// Nothing tells when a region is unmapped. One that is still in use gets its image again.
#define MOST_REGIONS 16384

OP_DEFINE_MAP(region_map, uint64_t, struct op_image *, op_hash_u64, op_equal_u64)

// A process, from one exec to the next.
struct host {
	LIST_ENTRY(host) link;
	struct host *earlier; // With the same pid.
	uint32_t pid;
	uint64_t since;
	enum op_runtime runtime;
	char *dump_path;
	bool has_ended;
	_Atomic uint64_t used_at; // Any lane may set it.

	// From its first sample in generated code on.
	char *log_name;
	uint32_t uid;
	struct region_map regions;
	struct op_jit_follower *follower; // NULL while a job has it, and once it is lost.
	uint64_t visited_at;
	bool is_visited, is_due, is_hurried, is_known, keeps_frames, has_files, is_counted;
};

OP_DEFINE_MAP(host_map, uint64_t, struct host *, op_hash_u64, op_equal_u64)

struct op_jit_table {
	struct op_image_options options;
	struct op_jobs *jobs;
	LIST_HEAD(, host) hosts;
	struct host_map latest; // By pid.
	uint64_t now, began_at, last_serial;
	unsigned int followers[OP_USER_SHARES];
	unsigned int warnings;
	bool is_ending, has_news, is_out_of_memory;
};
OP_DEFINE_AUTO(op_jit_table)

struct visit_job {
	struct op_job job;
	struct op_jit_table *table; // These two are only for finish().
	struct host *host;
	struct op_jit_follower *follower;
	struct op_jit_visit visit;
};

static enum op_runtime runtime_of(const char *path)
{
	static const struct {
		const char *file;
		enum op_runtime runtime;
	} runtimes[] = {
		{ "libjvm.so", OP_RUNTIME_JVM },
		{ "node", OP_RUNTIME_V8 },
		{ "nodejs", OP_RUNTIME_V8 },
		{ "libnode.so", OP_RUNTIME_V8 },
		{ "libcoreclr.so", OP_RUNTIME_DOTNET },
		{ "beam.smp", OP_RUNTIME_ERLANG },
	};
	const char *name = op_base_name(path);
	for (size_t i = 0; i < OP_COUNT(runtimes); i++) {
		size_t length = strlen(runtimes[i].file);
		// A version may follow.
		if (strncmp(name, runtimes[i].file, length) == 0 &&
		    !name[length + strspn(name + length, ".-0123456789")])
			return runtimes[i].runtime;
	}
	return OP_RUNTIME_UNKNOWN;
}

static struct host *host_at(const struct op_jit_table *table, uint32_t pid, uint64_t time)
{
	struct host **latest = host_map_find(&table->latest, pid), *host = latest ? *latest : NULL;
	while (host && host->since > time && host->earlier)
		host = host->earlier;
	return host;
}

static struct host *add_host(struct op_jit_table *table, uint32_t pid, uint64_t since)
{
	struct host *host = malloc(sizeof(*host));
	struct host **latest = host ? host_map_insert(&table->latest, pid) : NULL;
	if (!latest) {
		free(host);
		return NULL;
	}
	*host = (struct host){
		.earlier = *latest, .pid = pid, .since = since, .used_at = table->now
	};
	LIST_INSERT_HEAD(&table->hosts, host, link);
	*latest = host;
	return host;
}

static void forget_regions(struct host *host)
{
	OP_MAP_FOR_EACH(slot, &host->regions)
		op_image_unref(slot->value);
	region_map_release(&host->regions);
}

static void remove_host(struct op_jit_table *table, struct host *host)
{
	struct host **place = host_map_find(&table->latest, host->pid);
	if (place && *place == host && !host->earlier) {
		host_map_remove(&table->latest, host->pid);
	} else if (place) {
		while (*place != host)
			place = &(*place)->earlier;
		*place = host->earlier;
	}
	LIST_REMOVE(host, link);
	forget_regions(host);
	table->followers[op_share_of_user(host->uid)] -= host->is_counted;
	op_jit_follower_free(host->follower);
	free(host->log_name);
	free(host->dump_path);
	free(host);
}

struct op_error *op_jit_table_new(const struct op_image_options *options, struct op_jit_table **ret)
{
	OP_AUTO(op_jit_table) *table = calloc(1, sizeof(*table));
	OP_TRY_ALLOC(table);
	table->options = *options;
	table->now = op_now(CLOCK_MONOTONIC);
	table->began_at = op_now(CLOCK_REALTIME);
	table->last_serial = OWN_SERIALS;
	OP_TRY(op_jobs_new(VISIT_TIME_LIMIT, &table->jobs));
	*ret = OP_TAKE(table);
	return NULL;
}

void op_jit_table_free(struct op_jit_table *table)
{
	if (!table)
		return;
	op_jobs_free(table->jobs);
	for (struct host *host = LIST_FIRST(&table->hosts), *next; host; host = next) {
		next = LIST_NEXT(host, link);
		remove_host(table, host);
	}
	host_map_release(&table->latest);
	free(table);
}

static void end_host(const struct op_jit_table *table, struct host *host)
{
	if (!host || host->has_ended)
		return;
	host->has_ended = host->is_due = true;
	host->used_at = table->now;
}

static struct op_error *note_mapping(struct op_jit_table *table, const struct op_record *record)
{
	const char *path = record->mapping.path, *name = op_base_name(path);
	enum op_runtime runtime = runtime_of(path);
	// A runtime maps its jitdump for no other reason than to tell where it is.
	bool is_dump = op_starts_with(name, "jit-") && op_ends_with(name, ".dump");
	if (!runtime && !is_dump)
		return NULL;
	struct host *host = host_at(table, record->pid, UINT64_MAX);
	OP_TRY_ALLOC(host || (host = add_host(table, record->pid, record->time)));
	host->runtime = runtime ? runtime : host->runtime;
	OP_TRY_ALLOC(!is_dump || op_set_string(&host->dump_path, path));
	return NULL;
}

static struct op_error *note_new_program(struct op_jit_table *table, const struct op_record *record)
{
	struct host *old = host_at(table, record->pid, UINT64_MAX);
	const struct host *parent = record->type == OP_RECORD_FORK ?
					    host_at(table, record->fork.parent_pid, UINT64_MAX) :
					    NULL;
	end_host(table, old);
	if (!old && !parent)
		return NULL;
	struct host *host = add_host(table, record->pid, record->time);
	OP_TRY_ALLOC(host);
	host->runtime = parent ? parent->runtime : OP_RUNTIME_UNKNOWN;
	return NULL;
}

struct op_error *op_jit_table_apply(struct op_jit_table *table, const struct op_record *record)
{
	if (table->options.source->is_replay)
		return NULL;
	if (record->type == OP_RECORD_MAPPING && record->mapping.kind == OP_IMAGE_FILE)
		return note_mapping(table, record);
	if (record->type == OP_RECORD_EXEC ||
	    (record->type == OP_RECORD_FORK && record->pid == record->tid))
		return note_new_program(table, record);
	if (record->type == OP_RECORD_EXIT && record->pid == record->tid)
		end_host(table, host_at(table, record->pid, UINT64_MAX));
	return NULL;
}

static struct visit_job *visit_job_of(struct op_job *base)
{
	return OP_CONTAINER(base, struct visit_job, job);
}

static void run_visit(struct op_job *base)
{
	struct visit_job *job = visit_job_of(base);
	op_jit_follow(job->follower, &job->visit);
}

static void warn(struct op_jit_table *table, const char *fault)
{
	if (table->warnings++ < MOST_WARNINGS)
		op_notify(table->options.notices, "warning: %s, so JIT code may lack names.",
			  fault);
}

static void finish_visit(struct op_job *base, bool timed_out)
{
	struct visit_job *job = visit_job_of(base);
	struct host *host = job->host;
	job->table->has_news |= !host->is_known;
	host->is_known = true;
	host->is_visited = false;
	if (timed_out) {
		char fault[80];
		snprintf(fault, sizeof(fault),
			 "the files of process %" PRIu32 " could not be read in time", host->pid);
		warn(job->table, fault);
		return;
	}
	host->follower = OP_TAKE(job->follower);
	host->keeps_frames = job->visit.keeps_frames;
	host->has_files = job->visit.has_files;
	host->is_due |= job->visit.has_more;
	host->is_hurried &= host->is_due;
	OP_VECTOR_FOR_EACH(fault, &job->visit.faults.list)
		warn(job->table, *fault);
}

static void free_visit(struct op_job *base)
{
	struct visit_job *job = visit_job_of(base);
	op_jit_follower_free(job->follower);
	op_image_store_release(&job->visit.store);
	op_strings_release(&job->visit.faults);
	free(job->visit.dump_path);
	free(job);
}

static void begin_visit(struct op_jit_table *table, struct host *host)
{
	static const struct op_job_ops ops = { run_visit, finish_visit, free_visit };
	struct visit_job *job = malloc(sizeof(*job));
	table->is_out_of_memory |= !job;
	if (!job)
		return;
	*job = (struct visit_job){
		.job = { .ops = &ops, .uid = host->uid },
		.table = table,
		.host = host,
		.follower = OP_TAKE(host->follower),
		.visit = { .dump_path = OP_TAKE(host->dump_path),
			   .runtime = host->runtime,
			   .has_ended = host->has_ended,
			   .is_last = table->is_ending },
	};
	// A log grows all the time, so it is synced only for a dump, and at its end.
	bool syncs = table->options.is_durable && (host->is_hurried || host->has_ended);
	// Without a store, the visit says that it cannot write.
	op_error_free(op_image_store_open(&job->visit.store, table->options.dir, syncs));
	host->visited_at = table->now;
	host->is_visited = true;
	host->is_due = false;
	op_jobs_submit(table->jobs, &job->job);
}

static bool begin_following(struct op_jit_table *table, struct host *host,
			    const struct op_task *task)
{
	struct op_jit_process process = { host->pid, task->tid, task->process->parent_pid,
					  task->process->uid, OP_MIN(host->since, task->start_time),
					  // Those runtimes fork only in order to exec.
					  task->process->was_forked && !host->runtime };
	host->log_name = op_format(OP_JIT_LOG_PREFIX "%" PRIx64 "-%" PRIx32 "-%" PRIx64,
				   table->began_at, host->pid, ++table->last_serial - OWN_SERIALS);
	if (!host->log_name)
		return false;
	host->uid = task->process->uid;
	unsigned int *followers = &table->followers[op_share_of_user(host->uid)];
	if (*followers >= (unsigned int)getdtablesize() / DESCRIPTORS_FOR_A_FOLLOWER) {
		char fault[120];
		snprintf(fault, sizeof(fault),
			 "user %" PRIu32
			 " has more processes that generate code than `ulimit -Hn` lets us follow",
			 host->uid);
		warn(table, fault);
		table->has_news = host->is_known = true;
		return true;
	}
	host->follower = op_jit_follower_new(table->options.source, &process, host->log_name);
	if (!host->follower)
		return false;
	++*followers;
	host->is_counted = true;
	begin_visit(table, host);
	return true;
}

// A forked child shares its parent's regions, but announces code of its own.
static uint64_t key_of(const struct op_image *shared)
{
	return op_hash_pair(shared->info.start, shared->info.size);
}

static bool add_image(struct op_jit_table *table, struct host *host, const struct op_image *shared)
{
	if (region_map_find(&host->regions, key_of(shared)))
		return true;
	struct op_image_info info = shared->info;
	info.pid = host->pid;
	info.store_name = host->log_name;
	struct op_image *image = op_image_new(++table->last_serial, &info);
	if (image && region_map_put(&host->regions, key_of(shared), image))
		return true;
	op_image_unref(image);
	return false;
}

void op_jit_table_prepare(struct op_jit_table *table, const struct op_task *task, uint64_t time,
			  const struct op_region *region, const struct op_image *image)
{
	if (table->options.source->is_replay || region->binding->mapping.kind != OP_IMAGE_ANONYMOUS)
		return;
	struct host *host = host_at(table, task->process->pid, time);
	if (!host && (host = add_host(table, task->process->pid, task->start_time)))
		host->has_ended = task->has_exited && task->tid == host->pid;
	table->is_out_of_memory |= !host ||
				   !(host->log_name || begin_following(table, host, task)) ||
				   !add_image(table, host, image);
}

bool op_jit_table_find(const struct op_jit_table *table, const struct op_task *task, uint64_t time,
		       const struct op_region *region, struct op_code *code)
{
	const struct op_mapping *mapping = &region->binding->mapping;
	if (table->options.source->is_replay)
		return true;
	struct host *host = host_at(table, task->process->pid, time);
	if (mapping->kind != OP_IMAGE_ANONYMOUS) {
		// V8's builtins are in its file, with no rules.
		if (host && host->runtime == OP_RUNTIME_V8 &&
		    runtime_of(mapping->path) == OP_RUNTIME_V8)
			code->jit_frames = OP_JIT_HAND_MADE_FRAMES;
		return true;
	}
	struct op_image **image =
		host ? region_map_find(&host->regions, key_of(code->image)) : NULL;
	if (!image)
		return false;
	host->used_at = table->now;
	code->image = *image;
	code->jit_frames = host->runtime == OP_RUNTIME_V8 ? OP_JIT_PUSHES_FRAMES :
			   host->keeps_frames		  ? OP_JIT_KEEPS_FRAMES :
							    OP_JIT_UNKNOWN_FRAMES;
	return host->is_known || host->runtime != OP_RUNTIME_JVM || !table->options.wants_tables;
}

void op_jit_table_stamp(const struct op_jit_table *table, uint32_t pid, uint64_t time,
			struct op_stack *stack)
{
	const struct host *host = host_at(table, pid, time);
	if (!host || (host->is_known && !host->has_files))
		return;
	OP_VECTOR_FOR_EACH(frame, &stack->frames) {
		if (frame->image->serial < OWN_SERIALS)
			continue;
		frame->offset |= (time % OP_STEP_LENGTH * 10 / OP_STEP_LENGTH + 1)
				 << OP_JIT_TENTH_SHIFT;
		return;
	}
}

struct op_error *op_jit_table_collect(struct op_jit_table *table, bool *has_news)
{
	op_jobs_collect(table->jobs);
	table->now = op_now(CLOCK_MONOTONIC);
	for (struct host *host = LIST_FIRST(&table->hosts), *next; host; host = next) {
		next = LIST_NEXT(host, link);
		if (host->regions.count > MOST_REGIONS)
			forget_regions(host);
		uint64_t interval =
			host->used_at >= host->visited_at ? BUSY_INTERVAL : IDLE_INTERVAL;
		if (host->follower && (host->is_due || table->now - host->visited_at >= interval))
			begin_visit(table, host);
		else if (host->has_ended && !host->is_visited &&
			 table->now - host->used_at > AFTERLIFE)
			remove_host(table, host);
	}
	*has_news |= table->has_news;
	table->has_news = false;
	return table->is_out_of_memory ? &op_out_of_memory : NULL;
}

void op_jit_table_hurry(struct op_jit_table *table, bool is_last)
{
	table->is_ending = is_last;
	struct host *host;
	LIST_FOREACH(host, &table->hosts, link)
	host->is_hurried = host->is_due = host->log_name;
}

bool op_jit_table_await(struct op_jit_table *table, uint64_t patience)
{
	const struct host *host;
	LIST_FOREACH(host, &table->hosts, link)
	{
		if (!host->is_hurried || (!host->follower && !host->is_visited))
			continue;
		poll(&(struct pollfd){ .fd = op_jobs_fd(table->jobs), .events = POLLIN }, 1,
		     host->is_visited ? (int)(patience / OP_MILLISECOND) : 0);
		return true;
	}
	return false;
}

bool op_jit_table_list_kept(const struct op_jit_table *table, struct op_strings *names)
{
	const struct host *host;
	LIST_FOREACH(host, &table->hosts, link)
	if (host->log_name && !op_strings_add(names, host->log_name))
		return false;
	return true;
}
