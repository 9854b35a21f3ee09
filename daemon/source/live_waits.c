#include "daemon/source/live_waits.h"

#include <inttypes.h>
#include <sys/uio.h>

#include "daemon/source/live_host.h"
#include "daemon/source/live_tasks.h"
#include "daemon/source/perf_registers.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define MOST_KERNEL_FRAMES 64 // As /proc gives.
#define CHAIN_ROOM (MOST_KERNEL_FRAMES * sizeof(uint64_t))

void op_live_waits_init(struct op_live_waits *waits, const struct op_live_kernel *kernel,
			uint32_t stack_bytes)
{
	*waits = (struct op_live_waits){ .stack_bytes = stack_bytes,
					 .clock_offset = op_live_clock_offset() };
	if (kernel->has_symbols)
		op_kallsyms_index(OP_LIVE_KALLSYMS, &waits->kernel_functions);
}

void op_live_waits_release(struct op_live_waits *waits)
{
	op_u64_map_release(&waits->kernel_functions);
	op_buffer_release(&waits->stack);
}

static bool read_thread_file(const struct op_record *thread, const char *name, char *text,
			     size_t size)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", thread->pid,
		 thread->tid, name);
	return op_read_line(path, text, size);
}

// [<0>] name+0xOFFSET/0xSIZE[ [module]]. 0 for a function that kallsyms did not list.
static uint64_t address_in(const struct op_live_waits *waits, char *line)
{
	strsep(&line, " ");
	const char *name = strsep(&line, "+");
	if (!line)
		return 0;
	uint64_t offset = strtoull(line, &line, 16), size = strtoull(line + !!*line, &line, 16);
	line += strspn(line, " [");
	const char *module = strsep(&line, " ]");
	const uint64_t *start =
		op_u64_map_find(&waits->kernel_functions, op_kallsyms_key(name, module, size));
	return start ? *start + offset : 0;
}

static void read_kernel_stack(struct op_live_waits *waits, uint8_t *room, struct op_record *record)
{
	char text[MOST_KERNEL_FRAMES * 128];
	struct op_sample *sample = &record->sample;
	if (!waits->kernel_functions.count ||
	    !read_thread_file(record, "stack", text, sizeof(text)) || !*text)
		return;
	struct op_chain *chain = &sample->kernel_chain;
	chain->data = room;
	for (char *rest = text; rest && chain->count < MOST_KERNEL_FRAMES; chain->count++) {
		uint64_t address = address_in(waits, strsep(&rest, "\n"));
		memcpy(room + chain->count * sizeof(address), &address, sizeof(address));
	}
	sample->in_kernel = true;
	sample->address = op_chain_at(chain, 0) - 1;
	sample->kernel_chain_is_cut = chain->count == MOST_KERNEL_FRAMES;
}

// The line ends with the stack pointer and the pc. Only stopping the thread would give the other
// registers, and that makes some system calls fail.
static bool read_user_stack(const struct op_live_waits *waits, uint8_t *room,
			    struct op_record *record)
{
	char line[256];
	char *last =
		read_thread_file(record, "syscall", line, sizeof(line)) ? strrchr(line, ' ') : NULL;
	if (!last)
		return false;
	*last = 0;
	const char *second_last = strrchr(line, ' ');
	uint64_t pc = strtoull(last + 1, NULL, 16),
		 sp = second_last ? strtoull(second_last, NULL, 16) : 0;
	struct iovec local = { room, waits->stack_bytes },
		     remote = { (void *)(uintptr_t)sp, // NOLINT(performance-no-int-to-ptr)
				waits->stack_bytes };
	ssize_t size = pc ? process_vm_readv((pid_t)record->tid, &local, 1, &remote, 1, 0) : 0;
	if (size <= 0)
		return false;

	struct op_sample *sample = &record->sample;
	const struct op_arch *arch = op_perf_native_arch();
	if (arch == &op_arch_x86_64 && (sp | pc) <= UINT32_MAX)
		arch = &op_arch_i386;
	sample->has_user_state = true;
	sample->user = (struct op_snapshot){ .arch = arch,
					     .stack = room,
					     .stack_size = size,
					     .stack_is_full = size == waits->stack_bytes };
	op_register_set(&sample->user.registers, arch->sp, sp);
	op_register_set(&sample->user.registers, arch->pc, pc);
	sample->address = sample->in_kernel ? sample->address : pc;
	return true;
}

bool op_live_find_wait(struct op_live_waits *waits, uint32_t pid, uint32_t tid,
		       struct op_record *ret)
{
	struct op_thread_state thread;
	if (!op_live_read_thread(pid, tid, &thread) || thread.is_dead)
		return false;
	// The kernel shows nobody whether an uninterruptible sleep is for I/O. Most are.
	struct op_sample stackless = { .cpu = thread.cpu,
				       .state = thread.letter == 'R' ? OP_RUNNABLE :
						thread.letter == 'D' ? OP_IO_WAIT :
								       OP_SLEEPING,
				       .was_found = true };
	*ret = (struct op_record){
		.type = OP_RECORD_SWITCH_OUT, .pid = pid, .tid = tid, .sample = stackless
	};
	uint8_t *room = op_buffer_reserve(&waits->stack, CHAIN_ROOM + waits->stack_bytes);
	bool has_stack = room && stackless.state != OP_RUNNABLE;
	if (has_stack) {
		read_kernel_stack(waits, room, ret);
		has_stack = thread.is_kernel_thread ?
				    ret->sample.in_kernel :
				    read_user_stack(waits, room + CHAIN_ROOM, ret);
	}
	if (!has_stack)
		ret->sample = stackless;
	ret->sample.lacks_stack = !has_stack;
	ret->time = op_now(CLOCK_MONOTONIC) - waits->clock_offset;
	return true;
}
