// SPDX-License-Identifier: LGPL-2.1-or-later
// Writes the dump that doc/jit.md describes.
#include "agents/opagent.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MAGIC 0x4f74496a
#define FORMAT_VERSION 1
#define ALIGNMENT 8
#define TOP_DIR "/tmp/.oprofile"

// As in BFD 2.40.
#if defined(__x86_64__)
#define BFD_TARGET "elf64-x86-64"
enum {
	BFD_ARCHITECTURE = 8,
	BFD_MACHINE = 8
};
#elif defined(__i386__)
#define BFD_TARGET "elf32-i386"
enum {
	BFD_ARCHITECTURE = 8,
	BFD_MACHINE = 4
};
#elif defined(__aarch64__)
#define BFD_TARGET "elf64-littleaarch64"
enum {
	BFD_ARCHITECTURE = 78,
	BFD_MACHINE = 0
};
#else
#error "libopagent does not know this architecture"
#endif

enum record_type {
	LOAD,
	UNLOAD,
	CLOSE,
	LINES
};

struct header {
	uint32_t magic, version, size, architecture, machine;
	uint64_t time;
};

struct prefix {
	uint32_t type, size;
	uint64_t time;
};

struct agent {
	int fd;
	pthread_mutex_t lock; // flock() does not keep threads apart.
};

struct record {
	char *bytes;
	size_t size;
};

static int fail(int code)
{
	errno = code;
	return -1;
}

static size_t padded(uint64_t size)
{
	return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void put(struct record *record, const void *data, size_t size)
{
	memcpy(record->bytes + record->size, data, size);
	record->size += size;
}

static bool begin(struct record *record, enum record_type type, uint64_t body_size)
{
	if (body_size > UINT32_MAX - sizeof(struct prefix) - ALIGNMENT)
		return !fail(EOVERFLOW);
	struct prefix prefix = { type, padded(sizeof(prefix) + body_size), time(NULL) };
	*record = (struct record){ .bytes = calloc(1, prefix.size) };
	if (record->bytes)
		put(record, &prefix, sizeof(prefix));
	return record->bytes;
}

// A part of a record would make nonsense of all that follow, so it is taken back.
static int append(int fd, const char *bytes, size_t size)
{
	off_t start = lseek(fd, 0, SEEK_END);
	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, size));
		if (written < 0) {
			int code = errno;
			return ftruncate(fd, start) ? errno : code;
		}
		bytes += written;
		size -= written;
	}
	return 0;
}

// Frees the record.
static int emit(struct agent *agent, struct record *record)
{
	pthread_mutex_lock(&agent->lock);
	TEMP_FAILURE_RETRY(flock(agent->fd, LOCK_EX));
	int code = append(agent->fd, record->bytes, padded(record->size));
	flock(agent->fd, LOCK_UN);
	pthread_mutex_unlock(&agent->lock);
	free(record->bytes);
	return code ? fail(code) : 0;
}

// Like /tmp itself, whatever the umask of the first user who comes.
static int enter_shared_directory(int parent, const char *name)
{
	bool is_new = mkdirat(parent, name, 0777) == 0;
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0 && is_new)
		fchmod(fd, 01777);
	return fd;
}

static int create_dump(void)
{
	int top = enter_shared_directory(AT_FDCWD, TOP_DIR);
	if (top < 0)
		return -1;
	int dir = enter_shared_directory(top, "jitdump"), fd = -1;
	if (dir >= 0) {
		char name[32];
		snprintf(name, sizeof(name), "%d.dump", getpid());
		// Whatever has that name is not ours to write through.
		unlinkat(dir, name, 0);
		fd = openat(dir, name, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	int code = errno;
	close(top);
	if (dir >= 0)
		close(dir);
	return fd < 0 ? fail(code) : fd;
}

op_agent_t op_open_agent(void)
{
	struct header header;
	memset(&header, 0, sizeof(header)); // Its padding is written too.
	header.magic = MAGIC;
	header.version = FORMAT_VERSION;
	header.size = padded(sizeof(header) + sizeof(BFD_TARGET));
	header.architecture = BFD_ARCHITECTURE;
	header.machine = BFD_MACHINE;
	header.time = time(NULL);

	struct agent *agent = malloc(sizeof(*agent));
	struct record record = { .bytes = calloc(1, header.size) };
	int fd = agent && record.bytes ? create_dump() : -1;
	if (fd < 0) {
		free(record.bytes);
		free(agent);
		return NULL;
	}
	*agent = (struct agent){ fd, PTHREAD_MUTEX_INITIALIZER };
	put(&record, &header, sizeof(header));
	put(&record, BFD_TARGET, sizeof(BFD_TARGET));
	if (emit(agent, &record) == 0)
		return agent;
	close(fd);
	free(agent);
	return NULL;
}

int op_close_agent(op_agent_t hdl)
{
	struct agent *agent = hdl;
	struct record record;
	if (!agent)
		return fail(EINVAL);
	int result = begin(&record, CLOSE, 0) ? emit(agent, &record) : -1;
	result |= close(agent->fd);
	free(agent);
	return result;
}

int op_write_native_code(op_agent_t hdl, char const *symbol_name, uint64_t vma, void const *code,
			 unsigned int code_size)
{
	if (!hdl || !symbol_name)
		return fail(EINVAL);
	struct {
		uint64_t vma, code;
		uint32_t size, padding;
	} fields = { vma, (uintptr_t)code, code_size, 0 };
	size_t name_size = strlen(symbol_name) + 1;
	struct record record;
	if (!begin(&record, LOAD, (uint64_t)sizeof(fields) + name_size + (code ? code_size : 0)))
		return -1;
	put(&record, &fields, sizeof(fields));
	put(&record, symbol_name, name_size);
	if (code)
		put(&record, code, code_size);
	return emit(hdl, &record);
}

static const char *file_of(const struct debug_line_info *line)
{
	return line->filename ? line->filename : "";
}

int op_write_debug_line_info(op_agent_t hdl, void const *code, size_t nr_entry,
			     struct debug_line_info const *compile_map)
{
	if (!hdl || (nr_entry && !compile_map))
		return fail(EINVAL);
	if (!nr_entry)
		return 0;
	struct {
		uint64_t code;
		uint32_t count, padding;
	} fields = { (uintptr_t)code, nr_entry, 0 };
	const struct debug_line_info *end = compile_map + nr_entry, *line;
	uint64_t size = sizeof(fields);
	for (line = compile_map; line < end; line++)
		size += sizeof(line->vma) + sizeof(line->lineno) + strlen(file_of(line)) + 1;
	struct record record;
	if (!begin(&record, LINES, size))
		return -1;
	put(&record, &fields, sizeof(fields));
	for (line = compile_map; line < end; line++) {
		put(&record, &line->vma, sizeof(line->vma));
		put(&record, &line->lineno, sizeof(line->lineno));
		put(&record, file_of(line), strlen(file_of(line)) + 1);
	}
	return emit(hdl, &record);
}

int op_unload_native_code(op_agent_t hdl, uint64_t vma)
{
	struct record record;
	if (!hdl)
		return fail(EINVAL);
	if (!begin(&record, UNLOAD, sizeof(vma)))
		return -1;
	put(&record, &vma, sizeof(vma));
	return emit(hdl, &record);
}

int op_major_version(void)
{
	return 1;
}

int op_minor_version(void)
{
	return 0;
}
