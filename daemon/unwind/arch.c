#include "daemon/unwind/arch.h"

#include <elf.h>

#define BIT(number) (UINT64_C(1) << (number))
#define BITS(first, last) (BIT((last) + 1) - BIT(first))

const struct op_arch op_arch_x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.pc = 16,
	.sp = 7,
	.fp = 6,
	.callee_saved = BIT(3) | BIT(6) | BITS(12, 15),
	.code_mask = UINT64_MAX,
};

const struct op_arch op_arch_i386 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.pc = 8,
	.sp = 4,
	.fp = 5,
	.callee_saved = BIT(3) | BITS(5, 7),
	.code_mask = UINT32_MAX,
};

const struct op_arch op_arch_arm64 = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.pc = 32,
	.sp = 31,
	.fp = 29,
	.callee_saved = BITS(19, 29),
	.code_mask = BITS(0, 47),
};
