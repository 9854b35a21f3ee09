// Runs the unwinder on a stopped x86 process.
//   unwind_probe --step POINTS COMMAND...
// single-steps the command between each pair of SIGTRAPs that it raises, keeps its own record of
// the calls, and compares every stack with that. It writes each distinct address to the file
// POINTS.
//   unwind_probe --serve
// answers each line "PID WORD_SIZE REGISTER..." with "CUT ADDRESS...", for a debugger to compare.
#include <inttypes.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "daemon/process/process_table.h"
#include "daemon/source/live_files.h"
#include "daemon/source/live_maps.h"
#include "daemon/unwind/unwinder.h"
#include "libutil/file.h"

#ifdef __x86_64__

#define STACK_BYTES 32768
#define MOST_FRAMES 256
#define MOST_SHOWN 10

struct probe {
	struct op_sink sink;
	struct op_process_table processes;
	struct op_rule_cache rules;
	uint32_t pid;
	int memory;
	uint64_t serial;
	// What the unwinder last asked about, for each frame that it has found.
	uint64_t addresses[MOST_FRAMES + 1];
	struct op_stack stack;
};

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	exit(2);
}

static struct op_error *take_record(struct op_sink *sink, const struct op_record *record)
{
	return op_process_table_apply(&OP_CONTAINER(sink, struct probe, sink)->processes, record);
}

static void attach(struct probe *probe, uint32_t pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", pid);
	op_close(&probe->memory);
	probe->pid = pid;
	require((probe->memory = open(path, O_RDONLY)) >= 0, path);
	struct op_record exec = { .type = OP_RECORD_EXEC, .pid = pid, .tid = pid, .name = "" };
	require(!take_record(&probe->sink, &exec) &&
			!op_live_describe_mappings(pid, pid, &probe->sink),
		"mappings");
}

static const struct op_region *region_at(const struct probe *probe, uint64_t address)
{
	struct op_process **process = op_process_map_find(&probe->processes.processes, probe->pid);
	return process ? op_address_space_find((*process)->space, address) : NULL;
}

static void load_image(struct probe *probe, struct op_binding *binding)
{
	struct op_opened_file file = { .fd = -1 };
	struct op_image_info info = { .path = binding->mapping.path };
	require((binding->image = op_image_new(++probe->serial, &info)), "image");
	if (op_live_open_file(&binding->mapping,
			      (struct op_mapper){ .pid = probe->pid, .tid = probe->pid }, &file))
		return;
	OP_AUTO_FD int found = file.fd;
	OP_AUTO_FD int fd = op_reopen(found);
	OP_SCOPED(op_elf) elf = { 0 };
	require(op_elf_open(&elf, fd) && !op_unwind_tables_load(&elf, fd, &binding->image->tables),
		info.path);
}

static bool is_code(void *probe, uint64_t address)
{
	return region_at(probe, address);
}

static bool find_code(void *context, uint64_t address, struct op_code *ret)
{
	struct probe *probe = context;
	const struct op_region *region = region_at(probe, address);
	*ret = (struct op_code){ .without_tables = OP_CUT_UNMAPPED };
	// The unwinder does not ask again while the callers stay in one region.
	for (size_t i = probe->stack.frames.count; i < OP_COUNT(probe->addresses); i++)
		probe->addresses[i] = address;
	if (!region)
		return true;
	if (!region->binding->image)
		load_image(probe, region->binding);
	struct op_image *image = region->binding->image;
	*ret = (struct op_code){ .image = image,
				 .offset = address - region->start + region->offset,
				 .start = region->start,
				 .end = region->end,
				 .image_serial = image->serial,
				 .tables = image->tables,
				 .without_tables = OP_CUT_NO_FILE,
				 .was_entered = region->was_entered };
	return true;
}

static uint64_t address_of(const struct probe *probe, size_t index)
{
	const struct op_live_frame *frame = &probe->stack.frames.items[index];
	const struct op_region *region = region_at(probe, probe->addresses[index]);
	return region ? frame->offset - region->offset + region->start : probe->addresses[index];
}

static void unwind(struct probe *probe, const struct op_arch *arch, const uint64_t *registers)
{
	uint8_t bytes[STACK_BYTES];
	ssize_t size = pread(probe->memory, bytes, sizeof(bytes), (off_t)registers[arch->sp]);
	struct op_snapshot snapshot = { .arch = arch,
					.stack = bytes,
					.stack_size = OP_MAX(size, 0),
					.stack_is_full = size == sizeof(bytes) };
	for (unsigned int i = 0; i <= arch->pc; i++)
		op_register_set(&snapshot.registers, i, op_arch_wrap(arch, registers[i]));
	struct op_code_finder finder = { .find = find_code, .context = probe, .is_code = is_code };
	probe->stack.frames.count = 0;
	require(op_unwind(&probe->rules, &finder, &snapshot, MOST_FRAMES, &probe->stack) ==
			OP_UNWOUND,
		"unwind");
}

static int serve(struct probe *probe)
{
	char line[1024];
	while (fgets(line, sizeof(line), stdin)) {
		char *at = line;
		uint64_t registers[OP_REGISTERS] = { 0 }, pid = strtoull(at, &at, 0);
		const struct op_arch *arch =
			strtoull(at, &at, 0) == 8 ? &op_arch_x86_64 : &op_arch_i386;
		for (unsigned int i = 0; i <= arch->pc; i++)
			registers[i] = strtoull(at, &at, 0);
		if (pid != probe->pid)
			attach(probe, pid);
		unwind(probe, arch, registers);
		printf("%d", probe->stack.cut);
		for (size_t i = 0; i < probe->stack.frames.count; i++)
			printf(" %#" PRIx64, address_of(probe, i));
		putchar('\n');
		fflush(stdout);
	}
	return 0;
}

struct call {
	uint64_t return_address, slot;
};

struct stepper {
	struct probe *probe;
	const struct op_arch *arch;
	uint64_t registers[OP_REGISTERS];
	struct call calls[MOST_FRAMES];
	size_t depth;
	uint64_t outer[MOST_FRAMES]; // The callers at the first SIGTRAP.
	size_t outer_count;
	bool outer_is_whole;
	struct op_id_map seen, depths;
	FILE *points;
	uint64_t steps, wrong, cuts[OP_CUT_ROOTS];
};

static void read_registers(struct stepper *stepper)
{
	const uint64_t code_segment_32 = 0x23;
	struct user_regs_struct r;
	require(ptrace(PTRACE_GETREGS, stepper->probe->pid, NULL, &r) == 0, "ptrace");
	const uint64_t wide[OP_REGISTERS] = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
					      r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
					      r.r12, r.r13, r.r14, r.r15, r.rip };
	const uint64_t narrow[OP_REGISTERS] = { r.rax, r.rcx, r.rdx, r.rbx, r.rsp,
						r.rbp, r.rsi, r.rdi, r.rip };
	stepper->arch = r.cs == code_segment_32 ? &op_arch_i386 : &op_arch_x86_64;
	memcpy(stepper->registers, r.cs == code_segment_32 ? narrow : wide, sizeof(wide));
}

// The stack's frames must be the latest calls, in order, and a whole one must have them all.
static bool is_true(const struct stepper *stepper)
{
	const struct probe *probe = stepper->probe;
	size_t callers = probe->stack.frames.count - 1, all = stepper->depth + stepper->outer_count;
	if (stepper->outer_is_whole ?
		    callers > all || (probe->stack.cut == OP_WHOLE && callers != all) :
		    probe->stack.cut == OP_WHOLE && callers < all)
		return false;
	for (size_t i = 0; i < OP_MIN(callers, all); i++)
		if (address_of(probe, i + 1) !=
		    (i < stepper->depth ? stepper->calls[stepper->depth - 1 - i].return_address :
					  stepper->outer[i - stepper->depth]))
			return false;
	return true;
}

static void show(const struct stepper *stepper, const char *verdict)
{
	printf("%s (cut %d, %zu calls):", verdict, stepper->probe->stack.cut,
	       stepper->depth + stepper->outer_count);
	OP_VECTOR_FOR_EACH(frame, &stepper->probe->stack.frames)
		printf(" %s+%#" PRIx64, frame->image ? op_base_name(frame->image->info.path) : "?",
		       frame->offset);
	putchar('\n');
}

static void check(struct stepper *stepper)
{
	uint64_t pc = stepper->registers[stepper->arch->pc];
	unwind(stepper->probe, stepper->arch, stepper->registers);
	enum op_cut cut = stepper->probe->stack.cut;
	stepper->steps++;
	if (++stepper->cuts[cut] <= MOST_SHOWN && cut != OP_WHOLE)
		show(stepper, "cut");
	if (!is_true(stepper) && ++stepper->wrong <= MOST_SHOWN)
		show(stepper, "FALSE");
	if (!op_id_map_find(&stepper->seen, pc))
		fprintf(stepper->points, "%#" PRIx64 "\n", pc);
	require(op_id_map_put(&stepper->seen, pc, 1), "memory");
}

enum transfer {
	NO_TRANSFER,
	CALL,
	RETURN,
	JUMP, // An indirect one, which may stand for a return.
	TRAP,
};

static enum transfer transfer_at(const struct stepper *stepper)
{
	uint8_t bytes[8] = { 0 };
	const uint8_t *at = bytes;
	require(pread(stepper->probe->memory, bytes, sizeof(bytes),
		      (off_t)stepper->registers[stepper->arch->pc]) > 0,
		"code");
	while (at < bytes + 4 && ((*at && strchr("\x2e\x3e\x65\x66\x67\xf2\xf3", *at)) ||
				  (stepper->arch->word_size == 8 && *at >> 4 == 4)))
		at++;
	unsigned int extension = at[0] == 0xff ? at[1] >> 3 & 7 : 0;
	if ((at[0] == 0xe8 && memcmp(at + 1, "\0\0\0", 4) != 0) || extension == 2)
		return CALL;
	if (at[0] == 0xc2 || at[0] == 0xc3 || extension == 4)
		return extension ? JUMP : RETURN;
	return at[0] == 0xcc ? TRAP : NO_TRANSFER;
}

static void note_transfer(struct stepper *stepper, enum transfer transfer)
{
	struct call call = { .slot = stepper->registers[stepper->arch->sp] };
	// longjmp() goes to where an earlier call returned.
	const uint32_t *depth =
		op_id_map_find(&stepper->depths, stepper->registers[stepper->arch->pc]);
	if (transfer == JUMP && depth)
		stepper->depth = OP_MIN(stepper->depth, *depth);
	while ((transfer == RETURN || transfer == JUMP) && stepper->depth &&
	       stepper->calls[stepper->depth - 1].slot < call.slot)
		stepper->depth--;
	if (transfer != CALL)
		return;
	require(stepper->depth < MOST_FRAMES &&
			pread(stepper->probe->memory, &call.return_address,
			      stepper->arch->word_size, (off_t)call.slot) > 0,
		"call");
	require(op_id_map_put(&stepper->depths, call.return_address, stepper->depth), "memory");
	stepper->calls[stepper->depth++] = call;
}

// False once it has ended well.
static bool resume(pid_t pid, enum __ptrace_request how)
{
	int status;
	do
		require(ptrace(how, pid, NULL, NULL) == 0 && waitpid(pid, &status, 0) == pid,
			"ptrace");
	while (WIFSTOPPED(status) && WSTOPSIG(status) == SIGCHLD);
	require(!status || (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP), "the command");
	return status;
}

static void step_to_next_trap(struct stepper *stepper)
{
	struct probe *probe = stepper->probe;
	read_registers(stepper);
	unwind(probe, stepper->arch, stepper->registers);
	stepper->depth = 0;
	stepper->outer_is_whole = probe->stack.cut == OP_WHOLE;
	stepper->outer_count = probe->stack.frames.count - 1;
	for (size_t i = 0; i < stepper->outer_count; i++)
		stepper->outer[i] = address_of(probe, i + 1);
	for (enum transfer transfer = NO_TRANSFER; transfer != TRAP;) {
		check(stepper);
		transfer = transfer_at(stepper);
		require(resume((pid_t)probe->pid, PTRACE_SINGLESTEP), "an unpaired SIGTRAP");
		read_registers(stepper);
		note_transfer(stepper, transfer);
	}
}

static int step(struct probe *probe, const char *points, char **command)
{
	struct stepper stepper = { .probe = probe, .points = fopen(points, "w") };
	require(stepper.points, points);
	pid_t pid = fork();
	if (!pid) {
		personality(ADDR_NO_RANDOMIZE);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(command[0], command);
		_exit(127);
	}
	require(waitpid(pid, NULL, 0) == pid, "fork");
	while (resume(pid, PTRACE_CONT)) {
		if (!probe->pid)
			attach(probe, pid);
		step_to_next_trap(&stepper);
	}
	printf("steps %" PRIu64 " addresses %zu false %" PRIu64 " whole %" PRIu64
	       " switching %" PRIu64 "\n",
	       stepper.steps, stepper.seen.count, stepper.wrong, stepper.cuts[OP_WHOLE],
	       stepper.cuts[OP_CUT_SWITCHING]);
	op_id_map_release(&stepper.seen);
	op_id_map_release(&stepper.depths);
	return fclose(stepper.points) || stepper.wrong;
}

int main(int argc, char **argv)
{
	struct probe probe = { .sink.take = take_record, .memory = -1 };
	int status = argc > 3 && strcmp(argv[1], "--step") == 0 ? step(&probe, argv[2], argv + 3) :
		     argc == 2 && strcmp(argv[1], "--serve") == 0 ? serve(&probe) :
								    2;
	op_process_table_release(&probe.processes);
	op_rule_cache_release(&probe.rules);
	op_live_frames_release(&probe.stack.frames);
	return status;
}

#else

int main(void)
{
	fputs("unwind_probe: only x86 programs can be stepped\n", stderr);
	return 2;
}

#endif
