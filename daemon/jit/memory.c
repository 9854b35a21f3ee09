#include "daemon/jit/memory.h"

#include <elf.h>
#include <inttypes.h>

#include "libutil/file.h"

#define MAPS_LIMIT (64 * OP_MIB)
#define FUNCTION_LIMIT OP_MIB

void op_jit_memory_open(struct op_jit_memory *memory, uint32_t pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%" PRIu32, pid);
	memory->process = open(path, O_PATH | O_CLOEXEC);
	OP_AUTO_FD int program = op_open_regular(memory->process, "exe");
	uint16_t machine;
	if (pread(program, &machine, sizeof(machine), offsetof(Elf64_Ehdr, e_machine)) !=
	    sizeof(machine))
		return;
	memory->elf_machine = machine;
	memory->memory = openat(memory->process, "mem", O_RDONLY | O_CLOEXEC);
}

void op_jit_memory_release(struct op_jit_memory *memory)
{
	op_close(&memory->process);
	op_close(&memory->memory);
	op_u64s_release(&memory->regions);
}

// Each line: start-end perms offset device inode path
static bool read_regions(struct op_jit_memory *memory)
{
	OP_SCOPED(op_buffer) maps = { 0 };
	op_error_free(op_read_file(memory->process, "maps", MAPS_LIMIT, &maps));
	memory->regions.count = 0;
	for (char *rest = maps.size ? (char *)maps.data : NULL; rest;) {
		char *line = strsep(&rest, "\n");
		uint64_t start = strtoull(line, &line, 16);
		uint64_t end = strtoull(line + (*line == '-'), &line, 16);
		bool is_generated = strlen(line) > 4 && line[3] == 'x' && !strchr(line, '/');
		if (is_generated && (!op_u64s_push(&memory->regions, start) ||
				     !op_u64s_push(&memory->regions, end)))
			return false;
	}
	return true;
}

static bool is_generated(const struct op_jit_memory *memory, uint64_t start, uint64_t end)
{
	const uint64_t *bounds = memory->regions.items;
	for (size_t i = 0; i + 1 < memory->regions.count && start < end; i += 2)
		if (start >= bounds[i] && start < bounds[i + 1])
			start = bounds[i + 1];
	return start >= end;
}

void op_jit_memory_read(struct op_jit_memory *memory, uint64_t start, uint64_t size,
			struct op_buffer *out)
{
	if (memory->memory < 0 || size > FUNCTION_LIMIT)
		return;
	memory->knows_regions = memory->knows_regions || read_regions(memory);
	uint8_t *room =
		is_generated(memory, start, start + size) ? op_buffer_reserve(out, size) : NULL;
	if (room && pread(memory->memory, room, size, (off_t)start) == (ssize_t)size)
		op_buffer_commit(out, size);
}
