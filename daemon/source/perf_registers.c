#include "daemon/source/perf_registers.h"

#include <linux/perf_event.h>

#define NONE 0xff

#if defined(__x86_64__)
// ax bx cx dx si di bp sp ip, and r8 to r15. The flags and segment registers lie between.
#define REGISTER_MASK UINT64_C(0xff01ff)
#define LINK_REGISTER_MASK 0
#define NATIVE_ARCH (&op_arch_x86_64)
#elif defined(__aarch64__)
// x0 to x30, sp and pc, in DWARF's order.
#define REGISTER_MASK ((UINT64_C(1) << 33) - 1)
#define LINK_REGISTER_MASK (UINT64_C(1) << 30)
#define NATIVE_ARCH (&op_arch_arm64)
#else
#error "The recorder supports x86-64 and arm64."
#endif

static unsigned int dwarf_number(const struct op_arch *arch, unsigned int bit)
{
	static const uint8_t wide[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16 };
	static const uint8_t narrow[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8 };
	if (arch == &op_arch_arm64)
		return bit < OP_REGISTERS ? bit : NONE;
	if (bit < OP_COUNT(wide))
		return arch == &op_arch_x86_64 ? wide[bit] : narrow[bit];
	return arch == &op_arch_x86_64 && bit >= 16 && bit < 24 ? bit - 8 : NONE;
}

const struct op_arch *op_perf_native_arch(void)
{
	return NATIVE_ARCH;
}

uint64_t op_perf_register_mask(void)
{
	return REGISTER_MASK;
}

uint64_t op_perf_link_register_mask(void)
{
	return LINK_REGISTER_MASK;
}

void op_perf_read_registers_of(struct op_cursor *in, const struct op_arch *machine, uint64_t mask,
			       uint64_t abi, struct op_snapshot *snapshot)
{
	const struct op_arch *narrow = machine == &op_arch_x86_64 ? &op_arch_i386 : NULL;
	const struct op_arch *arch = abi == PERF_SAMPLE_REGS_ABI_64 ? machine : narrow;
	snapshot->arch = arch;
	for (; mask; mask &= mask - 1) {
		uint64_t value = op_cursor_u64(in);
		unsigned int number = arch ? dwarf_number(arch, __builtin_ctzll(mask)) : NONE;
		if (number != NONE)
			op_register_set(&snapshot->registers, number, op_arch_wrap(arch, value));
	}
}

void op_perf_read_registers(struct op_cursor *in, uint64_t abi, struct op_snapshot *snapshot)
{
	op_perf_read_registers_of(in, NATIVE_ARCH, REGISTER_MASK, abi, snapshot);
}
