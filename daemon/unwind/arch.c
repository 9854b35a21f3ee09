#include "daemon/unwind/arch.h"

#include <elf.h>

const struct op_arch op_arch_x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.pc = 16,
	.sp = 7,
	.fp = 6,
	.code_mask = UINT64_MAX,
};

const struct op_arch op_arch_i386 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.pc = 8,
	.sp = 4,
	.fp = 5,
	.code_mask = UINT32_MAX,
};

const struct op_arch op_arch_arm64 = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.pc = 32,
	.sp = 31,
	.fp = 29,
	.set_by_call = UINT64_C(1) << 30,
	.code_mask = (UINT64_C(1) << 48) - 1,
};

const struct op_arch *op_arch_of(uint16_t elf_machine)
{
	const struct op_arch *const arches[] = { &op_arch_x86_64, &op_arch_i386, &op_arch_arm64 };
	for (size_t i = 0; i < OP_COUNT(arches); i++)
		if (arches[i]->elf_machine == elf_machine)
			return arches[i];
	return NULL;
}
