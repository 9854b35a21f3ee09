#include "daemon/jit/follower.h"

#include <inttypes.h>

#include "daemon/jit/format.h"
#include "libutil/file.h"

#define READ_LIMIT (512 * OP_MIB)
#define TAIL_SIZE 64
#define STDIO_BLOCK 4096

enum {
	PARENTS_MAP,
	PERF_MAP,
	AGENT_DUMP,
	JITDUMP,
	FORMATS
};

struct feed {
	char *path; // As the process knows it.
	int fd;	    // O_PATH: the thread that frees us must not hang in close().
	struct op_jit_parser parser;
	uint64_t offset;     // Up to here, it is in the log.
	uint64_t tail_hash;  // Of the last bytes before that.
	uint64_t seen_at;    // When it had no more than that.
	uint64_t stuck_size; // A size at which it ends within a record.
	bool is_private, has_warned;
};

struct op_jit_follower {
	const struct op_source_ops *source;
	struct op_jit_process process;
	char *log_name;
	bool has_home, keeps_frames;
	struct op_jit_home home;
	struct op_jit_memory memory;
	struct feed feeds[FORMATS];

	int log;
	bool is_log_private, has_failed;
	enum op_runtime logged_runtime;
	uint64_t bytes_read, records;
};

struct op_jit_follower *op_jit_follower_new(const struct op_source_ops *source,
					    const struct op_jit_process *process,
					    const char *log_name)
{
	struct op_jit_follower *follower = malloc(sizeof(*follower));
	if (!follower)
		return NULL;
	*follower = (struct op_jit_follower){ .source = source,
					      .process = *process,
					      .home = { .root = -1, .tmp = -1 },
					      .feeds = { [0 ... FORMATS - 1] = { .fd = -1 } },
					      .memory = { .process = -1, .memory = -1 },
					      .log = -1 };
	if (op_set_string(&follower->log_name, log_name))
		return follower;
	free(follower);
	return NULL;
}

void op_jit_follower_free(struct op_jit_follower *follower)
{
	if (!follower)
		return;
	for (size_t i = 0; i < FORMATS; i++) {
		free(follower->feeds[i].path);
		op_close(&follower->feeds[i].fd);
	}
	op_jit_home_release(&follower->home);
	op_jit_memory_release(&follower->memory);
	op_close(&follower->log);
	free(follower->log_name);
	free(follower);
}

static void rewind_feed(struct feed *feed)
{
	feed->parser = (struct op_jit_parser){ 0 };
	feed->offset = feed->stuck_size = 0;
}

static bool is_same_file(int a, int b)
{
	struct stat first, second;
	return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

// A file that has been removed is still read; one that has been replaced is not.
static void find_file(const struct op_jit_follower *follower, const struct op_jit_visit *visit,
		      struct feed *feed)
{
	const char *refusal = NULL;
	uint64_t began = op_now(CLOCK_MONOTONIC);
	OP_AUTO_FD int found = op_jit_home_find(&follower->home, feed->path,
						feed == &follower->feeds[PARENTS_MAP], &refusal);
	if (found < 0 && feed->fd < 0)
		feed->seen_at = began;
	if (refusal)
		op_jit_note_fault(&feed->parser, refusal);
	if (found < 0 || is_same_file(found, feed->fd))
		return;
	op_close(&feed->fd);
	rewind_feed(feed);
	feed->is_private =
		!follower->source->may_open(&visit->store.access.reader, feed->path, found);
	feed->fd = op_take_fd(&found);
}

static uint64_t hash_tail(const struct feed *feed, int file)
{
	uint8_t tail[TAIL_SIZE] = { 0 };
	size_t size = OP_MIN(feed->offset, sizeof(tail));
	ssize_t got = pread(file, tail, size, (off_t)(feed->offset - size));
	return op_hash_bytes(tail, OP_MAX(got, 0));
}

static void parse(struct feed *feed, op_jit_format *format, struct op_cursor in)
{
	size_t taken = 0;
	while (op_cursor_left(&in) && format(&feed->parser, &in))
		taken = in.pos;
	feed->offset += taken;
}

static void read_feed(struct op_jit_follower *follower, struct op_jit_visit *visit,
		      struct feed *feed, op_jit_format *format, struct op_buffer *out)
{
	struct op_jit_parser *parser = &feed->parser;
	struct stat status;
	uint64_t began = op_now(CLOCK_MONOTONIC);
	if (feed->fd < 0 || fstat(feed->fd, &status))
		return;
	// An empty one is not even opened: the user may have mounted a file of /proc there.
	OP_AUTO_FD int file = status.st_size ? op_reopen(feed->fd) : -1;
	if (status.st_size && file < 0) {
		op_jit_note_fault(parser, "cannot be opened");
		return;
	}
	// The JVM writes its map anew each time that it is asked to.
	if (feed->offset && hash_tail(feed, file) != feed->tail_hash)
		rewind_feed(feed);
	uint64_t size = status.st_size, left = size - OP_MIN(size, feed->offset);
	if (left && !parser->is_lost &&
	    (follower->bytes_read + left > READ_LIMIT || follower->records > OP_JIT_MOST_RECORDS)) {
		parser->fault = "takes the process past the limit of 512 MB or 4 million records";
		parser->is_lost = true;
	}
	bool is_over = visit->has_ended || visit->is_last;
	if (!left || parser->is_lost || (size == feed->stuck_size && !is_over)) {
		feed->seen_at = left ? feed->seen_at : began;
		return;
	}

	size_t wanted = OP_MIN(left, OP_JIT_RECORD_LIMIT);
	OP_AUTO_FREE uint8_t *bytes = malloc(wanted);
	ssize_t got = bytes ? pread(file, bytes, wanted, (off_t)feed->offset) : -1;
	if (got < 0)
		op_jit_note_fault(parser, "cannot be read");
	if (got <= 0)
		return;
	parser->now = op_now(CLOCK_MONOTONIC);
	uint64_t age = op_now(CLOCK_REALTIME) - op_nanoseconds(status.st_mtim);
	uint64_t written = parser->now - (age > INT64_MAX ? 0 : OP_MIN(age, parser->now));
	parser->written = (struct op_jit_window){ feed->seen_at, OP_MAX(written, feed->seen_at) };
	if (feed == &follower->feeds[PARENTS_MAP])
		parser->written = (struct op_jit_window){ 0 };
	parser->reaches_end = (uint64_t)got == left;
	// A last line may lack its newline, unless a buffer of its writer's seems to have cut it.
	parser->is_final = parser->reaches_end && is_over && size % STDIO_BLOCK;
	parser->records = 0;
	parser->out = out;
	parser->memory = follower->bytes_read < READ_LIMIT / 2 ? &follower->memory : NULL;
	follower->memory.knows_regions = false;
	uint64_t before = feed->offset, logged = out->size;
	parse(feed, format, (struct op_cursor){ .data = bytes, .size = got });
	feed->tail_hash = hash_tail(feed, file);
	follower->bytes_read += OP_MAX(feed->offset - before, out->size - logged);
	follower->records += parser->records;
	visit->has_more |= !parser->reaches_end && feed->offset > before;
	if (!parser->reaches_end)
		return;
	feed->seen_at = began;
	feed->stuck_size = size;
	if (feed->offset < size && visit->has_ended)
		op_jit_note_fault(parser, "is cut short");
}

static void report_fault(const struct op_jit_follower *follower, struct op_jit_visit *visit,
			 struct feed *feed, struct op_buffer *out)
{
	if (!feed->parser.fault || feed->has_warned)
		return;
	feed->has_warned = true;
	OP_AUTO_FREE char *text = op_format("%s, of process %" PRIu32 ", %s", feed->path,
					    follower->process.pid, feed->parser.fault);
	out->failed |= !text || !op_strings_add(&visit->faults, text);
	op_jit_record_encode(out, &(struct op_jit_record){ .kind = OP_JIT_FAULT, .name = text });
}

// A reset deletes the log, while the process goes on running the code that it names.
static void start_over_if_pruned(struct op_jit_follower *follower)
{
	struct stat status;
	if (follower->log < 0 || fstat(follower->log, &status) || status.st_nlink)
		return;
	op_close(&follower->log);
	follower->bytes_read = follower->records = 0;
	follower->logged_runtime = OP_RUNTIME_UNKNOWN;
	follower->has_failed = false;
	for (size_t i = 0; i < FORMATS; i++) {
		rewind_feed(&follower->feeds[i]);
		follower->feeds[i].seen_at = 0;
	}
}

static struct op_error *append(struct op_jit_follower *follower, const struct op_image_store *store,
			       const struct op_buffer *records, bool is_private)
{
	OP_SCOPED(op_buffer) out = { 0 };
	if (follower->log < 0) {
		op_signature_write(&out);
		OP_TRY(op_image_store_begin(store, follower->log_name, !is_private,
					    &follower->log));
		follower->is_log_private = is_private;
	} else if (is_private && !follower->is_log_private) {
		OP_TRY(op_image_store_withhold(store, follower->log));
		follower->is_log_private = true;
	}
	op_chunk_write(&out, &(struct op_chunk){ .type = OP_CHUNK_JIT }, records);
	return op_image_store_append(store, follower->log, &out);
}

static void write_log(struct op_jit_follower *follower, struct op_jit_visit *visit,
		      const struct op_buffer *records, bool is_private)
{
	OP_AUTO(op_error) *err = NULL;
	if (records->size || records->failed)
		err = append(follower, &visit->store, records, is_private);
	if (!err && follower->log >= 0 && !follower->has_failed)
		err = op_image_store_sync(&visit->store, follower->log);
	if (!err)
		return;
	// With a part missing, the log would give old names to new code.
	follower->has_failed = true;
	OP_AUTO_FREE char *text = op_format("what process %" PRIu32 " announces is not kept: %s",
					    follower->process.pid, err->cause);
	if (text)
		op_strings_keep(&visit->faults, text);
}

// A map that anyone may read does not make its process's memory public.
static bool may_show_memory(const struct op_access *access, const struct op_jit_home *home)
{
	if (home->uids[0] != home->uids[1] ||
	    (access->is_enforced && (access->copy_mode & S_IRGRP)))
		return false;
	return access->reader.uid == OP_NO_ID || access->reader.uid == home->uids[0];
}

static void find_home(struct op_jit_follower *follower, const struct op_jit_visit *visit)
{
	follower->has_home = true;
	follower->keeps_frames =
		visit->runtime == OP_RUNTIME_JVM && op_jvm_keeps_frames(follower->process.pid);
	follower->home = op_jit_home_of(&follower->process);
	if (may_show_memory(&visit->store.access, &follower->home))
		op_jit_memory_open(&follower->memory, follower->process.pid);
	uint32_t pid = follower->home.own_pid;
	if (follower->home.parents_pid)
		follower->feeds[PARENTS_MAP].path =
			op_format("/tmp/perf-%" PRIu32 ".map", follower->home.parents_pid);
	follower->feeds[PERF_MAP].path = op_format("/tmp/perf-%" PRIu32 ".map", pid);
	follower->feeds[AGENT_DUMP].path =
		op_format("/tmp/.oprofile/jitdump/%" PRIu32 ".dump", pid);
}

void op_jit_follow(struct op_jit_follower *follower, struct op_jit_visit *visit)
{
	static op_jit_format *const formats[FORMATS] = { op_parse_perf_map, op_parse_perf_map,
							 op_parse_agent_dump, op_parse_jitdump };
	bool is_first = !follower->has_home;
	if (is_first)
		find_home(follower, visit);
	visit->keeps_frames = follower->keeps_frames;
	visit->has_more = is_first;
	if (visit->dump_path) {
		free(follower->feeds[JITDUMP].path);
		follower->feeds[JITDUMP].path = OP_TAKE(visit->dump_path);
	}
	start_over_if_pruned(follower);

	OP_SCOPED(op_buffer) records = { 0 };
	if (visit->runtime != follower->logged_runtime)
		op_jit_record_encode(&records, &(struct op_jit_record){ .kind = OP_JIT_RUNTIME,
									.key = visit->runtime });
	follower->logged_runtime = visit->runtime;
	bool is_private = false;
	for (size_t i = 0; i < FORMATS && !follower->has_failed; i++) {
		struct feed *feed = &follower->feeds[i];
		// What the parent announces later is not in the child.
		if (!feed->path || (i == PARENTS_MAP && feed->seen_at))
			continue;
		find_file(follower, visit, feed);
		if (!is_first)
			read_feed(follower, visit, feed, formats[i], &records);
		report_fault(follower, visit, feed, &records);
		visit->has_files |= feed->fd >= 0;
		is_private |= feed->is_private;
	}
	write_log(follower, visit, &records, is_private);
}
