#include "daemon/source/perf_registers.h"

#include <linux/perf_event.h>

#define NONE 0xff

#if defined(__x86_64__)

// ax bx cx dx si di bp sp ip, and r8 to r15. The flags and segment registers lie between.
#define REGISTER_MASK UINT64_C(0xff01ff)
#define LINK_REGISTER_MASK 0
#define WIDE_ARCH (&op_arch_x86_64)
#define NARROW_ARCH (&op_arch_i386)

static unsigned int dwarf_number(const struct op_arch *arch, unsigned int position)
{
	static const uint8_t wide[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15 };
	static const uint8_t narrow[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8 };
	if (arch == WIDE_ARCH)
		return wide[position];
	return position < OP_COUNT(narrow) ? narrow[position] : NONE;
}

#elif defined(__aarch64__)

// x0 to x30, sp and pc, in DWARF's order.
#define REGISTER_MASK ((UINT64_C(1) << 33) - 1)
#define LINK_REGISTER_MASK (UINT64_C(1) << 30)
#define WIDE_ARCH (&op_arch_arm64)
#define NARROW_ARCH NULL

static unsigned int dwarf_number(const struct op_arch *arch OP_UNUSED, unsigned int position)
{
	return position;
}

#else
#error "The recorder supports x86-64 and arm64."
#endif

uint64_t op_perf_register_mask(void)
{
	return REGISTER_MASK;
}

uint64_t op_perf_link_register_mask(void)
{
	return LINK_REGISTER_MASK;
}

void op_perf_read_registers(struct op_cursor *in, uint64_t abi, struct op_snapshot *snapshot)
{
	const struct op_arch *arch = abi == PERF_SAMPLE_REGS_ABI_64 ? WIDE_ARCH : NARROW_ARCH;
	snapshot->arch = arch;
	for (int position = 0; position < __builtin_popcountll(REGISTER_MASK); position++) {
		uint64_t value = op_cursor_u64(in);
		unsigned int number = arch ? dwarf_number(arch, position) : NONE;
		if (number != NONE)
			op_register_set(&snapshot->registers, number, op_arch_wrap(arch, value));
	}
}
