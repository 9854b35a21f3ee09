// An ELF file, whose last bytes are also registers and a stack: unwinds from all over its code.
#include <elf.h>

#include "daemon/unwind/chain.h"
#include "tests/fuzz/fuzz.h"

// Addresses are offsets in the file, up to where generated code and then the stack begin.
#define GENERATED 0x8000
#define STACK 0x10000
#define STACK_SIZE 512
#define CHAIN_LENGTH 8
#define TAIL_SIZE (8 * (OP_REGISTERS + CHAIN_LENGTH) + STACK_SIZE)
#define STARTS 48
#define MOST_FRAMES 64

struct program {
	struct op_unwind_tables *tables;
	enum op_jit_frames jit_frames;
};

static bool find(void *context, uint64_t address, struct op_code *ret)
{
	const struct program *program = context;
	if (address < GENERATED)
		*ret = (struct op_code){ .offset = address,
					 .end = GENERATED,
					 .image_serial = 1,
					 .tables = program->tables,
					 .was_entered = true,
					 .jit_frames = program->jit_frames == OP_JIT_PUSHES_FRAMES ?
							       OP_JIT_HAND_MADE_FRAMES :
							       OP_NOT_JIT };
	else if (address < STACK)
		*ret = (struct op_code){ .offset = address - GENERATED,
					 .without_tables = OP_CUT_ANONYMOUS,
					 .jit_frames = program->jit_frames };
	else
		*ret = (struct op_code){ .without_tables = OP_CUT_UNMAPPED };
	return true;
}

static bool is_code(void *context OP_UNUSED, uint64_t address)
{
	return address < STACK;
}

static struct op_snapshot snapshot_of(const struct op_arch *arch, struct op_cursor in)
{
	struct op_snapshot snapshot = { .arch = arch, .stack_size = STACK_SIZE };
	for (unsigned int i = 0; i < OP_REGISTERS; i++)
		op_register_set(&snapshot.registers, i, op_arch_wrap(arch, op_cursor_u64(&in)));
	op_register_set(&snapshot.registers, arch->sp, STACK);
	snapshot.frame_chain =
		(struct op_chain){ op_cursor_take(&in, 8 * CHAIN_LENGTH), CHAIN_LENGTH };
	snapshot.stack = op_cursor_take(&in, STACK_SIZE);
	snapshot.stack_is_full = *snapshot.stack & 1;
	return snapshot;
}

static GElf_Phdr first_code(const struct op_elf *file)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			return segment;
	return (GElf_Phdr){ 0 };
}

static void run(const struct fuzz_input *input)
{
	OP_AUTO_FD int fd = fuzz_file(input->bytes);
	OP_SCOPED(op_elf) file = { 0 };
	if (input->bytes.size < TAIL_SIZE || !op_elf_open(&file, fd))
		return;
	op_elf_debug_link(&file);
	GElf_Phdr code = first_code(&file);
	const struct op_arch *arch = file.header.e_machine == EM_AARCH64 ? &op_arch_arm64 :
				     file.header.e_machine == EM_386	 ? &op_arch_i386 :
									   &op_arch_x86_64;
	struct program program = { .jit_frames = OP_JIT_UNKNOWN_FRAMES + input->variant };
	FUZZ_CHECK(fuzz_ok(op_unwind_tables_load(&file, fd, &program.tables)));
	struct op_code_finder finder = { .find = find, .context = &program, .is_code = is_code };
	struct op_snapshot snapshot =
		snapshot_of(arch, op_cursor_from(input->bytes, input->bytes.size - TAIL_SIZE));
	OP_SCOPED(op_rule_cache) cache = { 0 };
	struct op_stack stack = { 0 };
	for (uint64_t i = 0; program.tables && i < STARTS; i++) {
		stack.frames.count = 0;
		FUZZ_CHECK(op_unwind(&cache, &finder, &snapshot, MOST_FRAMES, &stack) ==
			   OP_UNWOUND);
		FUZZ_CHECK(stack.frames.count <= MOST_FRAMES);
		FUZZ_CHECK(op_follow_chain(&cache, &finder, &snapshot.frame_chain,
					   &snapshot.registers.values[arch->pc], NULL,
					   &stack) == OP_UNWOUND);
		op_register_set(&snapshot.registers, arch->pc,
				op_arch_wrap(arch, code.p_offset + code.p_filesz * i / STARTS));
	}
	op_live_frames_release(&stack.frames);
	op_unwind_tables_free(program.tables);
}

const struct fuzz_target fuzz_unwind = { "unwind", 3, run };
