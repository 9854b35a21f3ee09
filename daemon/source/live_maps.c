#include "daemon/source/live_maps.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/sysmacros.h>

#include "daemon/source/live_files.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define MAPS_LIMIT (64 * OP_MIB)

struct region {
	struct op_mapping mapping;
	bool is_executable;
};
OP_DEFINE_VECTOR(regions, struct region)

static void read_proc_file(uint32_t tid, const char *name, struct op_buffer *out)
{
	char path[48];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/%s", tid, name);
	op_error_free(op_read_file(AT_FDCWD, path, MAPS_LIMIT, out));
}

// The kernel escapes newlines in a path, and nothing else.
static char *restore_newlines(char *path)
{
	for (char *at = path; (at = strstr(at, "\\012"));) {
		*at++ = '\n';
		memmove(at, at + 3, strlen(at + 3) + 1);
	}
	return path;
}

// start-end perms offset major:minor inode path
static bool parse_region(char *line, struct region *ret)
{
	struct op_mapping *mapping = &ret->mapping;
	char *fields[5], *rest;
	for (size_t i = 0; i < OP_COUNT(fields); i++)
		fields[i] = strsep(&line, " ");
	if (!line)
		return false;
	mapping->start = strtoull(fields[0], &rest, 16);
	mapping->end = strtoull(rest + (*rest == '-'), NULL, 16);
	ret->is_executable = strchr(fields[1], 'x');
	mapping->offset = strtoull(fields[2], NULL, 16);
	unsigned int major = strtoul(fields[3], &rest, 16);
	mapping->device = makedev(major, strtoul(rest + (*rest == ':'), NULL, 16));
	mapping->inode = strtoull(fields[4], NULL, 10);
	op_classify_mapping(mapping, restore_newlines(line + strspn(line, " ")));
	return true;
}

// The file that is mapped where the auxiliary vector's entry `wanted` points, or NULL.
static const struct op_mapping *file_at(const struct regions *regions, const struct op_buffer *auxv,
					uint64_t wanted)
{
	// Entry types are small, so the second word is 0 only if words have 64 bits.
	struct op_cursor probe = op_buffer_cursor(auxv), in = probe;
	bool is_wide = op_cursor_u64(&probe) <= UINT32_MAX;
	while (!in.overrun) {
		uint64_t type = is_wide ? op_cursor_u64(&in) : op_cursor_u32(&in);
		uint64_t address = is_wide ? op_cursor_u64(&in) : op_cursor_u32(&in);
		if (type != wanted)
			continue;
		OP_VECTOR_FOR_EACH(region, regions)
			if (region->mapping.kind == OP_IMAGE_FILE &&
			    address >= region->mapping.start && address < region->mapping.end)
				return &region->mapping;
	}
	return NULL;
}

static bool is_same_file(const struct op_mapping *a, const struct op_mapping *b)
{
	return b && a->inode == b->inode && a->device == b->device;
}

enum turn {
	PROGRAM,
	INTERPRETER,
	VDSO,
	THE_REST,
	TURNS,
};

static enum turn turn_of(const struct op_mapping *mapping, const struct op_mapping *program,
			 const struct op_mapping *interpreter)
{
	if (is_same_file(mapping, program))
		return PROGRAM;
	// Coming first, the interpreter would be taken for the program.
	if (program && is_same_file(mapping, interpreter))
		return INTERPRETER;
	return mapping->kind == OP_IMAGE_VDSO ? VDSO : THE_REST;
}

struct op_error *op_live_describe_mappings(uint32_t pid, uint32_t tid, struct op_sink *sink)
{
	OP_SCOPED(op_buffer) maps = { 0 };
	OP_SCOPED(op_buffer) auxv = { 0 };
	OP_SCOPED(regions) regions = { 0 };
	read_proc_file(tid, "maps", &maps);
	read_proc_file(tid, "auxv", &auxv);
	uint64_t now = op_now(CLOCK_REALTIME);
	for (char *rest = maps.size ? (char *)maps.data : NULL; rest;) {
		struct region region = { .mapping.wall_time = now };
		if (parse_region(strsep(&rest, "\n"), &region))
			OP_TRY_ALLOC(regions_push(&regions, region));
	}

	const struct op_mapping *program = file_at(&regions, &auxv, AT_ENTRY);
	const struct op_mapping *interpreter = file_at(&regions, &auxv, AT_BASE);
	for (enum turn turn = 0; turn < TURNS; turn++) {
		OP_VECTOR_FOR_EACH(region, &regions) {
			if (!region->is_executable ||
			    turn_of(&region->mapping, program, interpreter) != turn)
				continue;
			struct op_record record = { .type = OP_RECORD_MAPPING,
						    .pid = pid,
						    .tid = tid,
						    .mapping = region->mapping };
			OP_TRY(sink->take(sink, &record));
		}
	}
	return NULL;
}
