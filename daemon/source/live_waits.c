#include "daemon/source/live_waits.h"

#include <inttypes.h>
#include <sys/uio.h>

#include "daemon/source/live_host.h"
#include "daemon/source/live_tasks.h"
#include "daemon/source/perf_registers.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define MOST_KERNEL_FRAMES 64 // As /proc gives.

// What /proc shows of a thread.
struct look {
	struct op_errand errand;
	uint32_t tid, stack_bytes;
	bool wants_kernel_stack;

	bool is_alive;
	struct op_thread_state thread;
	uint64_t sp, pc, ended_at;
	size_t stack_size;
	char kernel_stack[MOST_KERNEL_FRAMES * 128];
	uint8_t stack[];
};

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
}

static bool read_thread_file(const struct look *look, const char *name, char *text, size_t size)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", look->errand.pid,
		 look->tid, name);
	return op_read_line(path, text, size);
}

// The line ends with the stack pointer and the pc. Only stopping the thread would give the other
// registers, and that makes some system calls fail.
static void read_user_stack(struct look *look)
{
	char line[256];
	char *last =
		read_thread_file(look, "syscall", line, sizeof(line)) ? strrchr(line, ' ') : NULL;
	if (!last)
		return;
	*last = 0;
	const char *second_last = strrchr(line, ' ');
	look->pc = strtoull(last + 1, NULL, 16);
	look->sp = second_last ? strtoull(second_last, NULL, 16) : 0;
	struct iovec local = { look->stack, look->stack_bytes },
		     remote = { (void *)(uintptr_t)look->sp, // NOLINT(performance-no-int-to-ptr)
				look->stack_bytes };
	ssize_t size = look->pc ? process_vm_readv((pid_t)look->tid, &local, 1, &remote, 1, 0) : 0;
	look->stack_size = OP_MAX(size, 0);
}

static void take_look(struct op_errand *errand)
{
	struct look *look = OP_CONTAINER(errand, struct look, errand);
	look->is_alive =
		op_live_read_thread(errand->pid, look->tid, &look->thread) && !look->thread.is_dead;
	bool waits = look->is_alive && look->thread.letter != 'R';
	if (waits && look->wants_kernel_stack)
		read_thread_file(look, "stack", look->kernel_stack, sizeof(look->kernel_stack));
	if (waits && !look->thread.is_kernel_thread)
		read_user_stack(look);
	look->ended_at = op_now(CLOCK_MONOTONIC);
}

static void free_look(struct op_errand *errand)
{
	free(OP_CONTAINER(errand, struct look, errand));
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

static void add_kernel_stack(const struct op_live_waits *waits, char *text,
			     uint64_t room[MOST_KERNEL_FRAMES], struct op_sample *sample)
{
	struct op_chain *chain = &sample->kernel_chain;
	chain->data = (const uint8_t *)room;
	for (char *rest = text; rest && chain->count < MOST_KERNEL_FRAMES; chain->count++)
		room[chain->count] = address_in(waits, strsep(&rest, "\n"));
	sample->in_kernel = true;
	sample->address = op_chain_at(chain, 0) - 1;
	sample->kernel_chain_is_cut = chain->count == MOST_KERNEL_FRAMES;
}

static void add_user_stack(const struct look *look, struct op_sample *sample)
{
	const struct op_arch *arch = op_perf_native_arch();
	if (arch == &op_arch_x86_64 && (look->sp | look->pc) <= UINT32_MAX)
		arch = &op_arch_i386;
	sample->has_user_state = true;
	sample->user =
		(struct op_snapshot){ .arch = arch,
				      .stack = look->stack,
				      .stack_size = look->stack_size,
				      .stack_is_full = look->stack_size == look->stack_bytes };
	op_register_set(&sample->user.registers, arch->sp, look->sp);
	op_register_set(&sample->user.registers, arch->pc, look->pc);
	sample->address = sample->in_kernel ? sample->address : look->pc;
}

static struct op_error *pass_finding(const struct op_live_waits *waits, struct look *look,
				     struct op_task_watch *tasks, struct op_sink *sink)
{
	const struct op_thread_state *thread = &look->thread;
	bool has_stack = thread->is_kernel_thread ? *look->kernel_stack != 0 : look->stack_size > 0;
	struct op_record record = {
		.type = OP_RECORD_SWITCH_OUT,
		.time = look->ended_at - waits->clock_offset,
		.pid = look->errand.pid,
		.tid = look->tid,
		// The kernel shows nobody whether an uninterruptible sleep is for I/O. Most are.
		.sample = { .cpu = thread->cpu,
			    .state = thread->letter == 'R' ? OP_RUNNABLE :
				     thread->letter == 'D' ? OP_IO_WAIT :
							     OP_SLEEPING,
			    .lacks_stack = !has_stack,
			    .was_found = true },
	};
	uint64_t chain[MOST_KERNEL_FRAMES];
	if (has_stack && *look->kernel_stack)
		add_kernel_stack(waits, look->kernel_stack, chain, &record.sample);
	if (look->stack_size)
		add_user_stack(look, &record.sample);
	return op_task_watch_pass(tasks, &record, sink);
}

struct op_error *op_live_describe_wait(const struct op_live_waits *waits,
				       struct op_task_watch *tasks, uint32_t pid, uint32_t tid,
				       struct op_sink *sink)
{
	uint32_t uid;
	if (!op_live_user_of(pid, &uid))
		return NULL;
	struct look *look = malloc(sizeof(*look) + waits->stack_bytes);
	OP_TRY_ALLOC(look);
	*look = (struct look){ .errand = { take_look, free_look, pid, uid, OP_PRICE_OF_ROUTINE },
			       .tid = tid,
			       .stack_bytes = waits->stack_bytes,
			       .wants_kernel_stack = waits->kernel_functions.count };
	struct op_errand *errand = &look->errand;
	OP_TRY(op_scout_send(&tasks->scout, &errand));
	if (!errand)
		return NULL;
	struct op_error *err = look->is_alive ? pass_finding(waits, look, tasks, sink) : NULL;
	free_look(errand);
	return err;
}
