// What the unwinder knows of each architecture. Registers go by their DWARF numbers.
#pragma once

#include "libutil/compiler.h"

#define OP_REGISTERS 33

struct op_arch {
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t pc, sp, fp;
	uint64_t set_by_call; // A bit for the link register, if there is one.
	uint64_t code_mask;   // Takes the pointer-authentication bits off a return address.
};

extern const struct op_arch op_arch_x86_64, op_arch_i386, op_arch_arm64;
/** NULL if it is none of those. */
const struct op_arch *op_arch_of(uint16_t elf_machine);

struct op_registers {
	uint64_t values[OP_REGISTERS];
	uint64_t known; // A bit for each register.
};

static inline bool op_register_is_known(const struct op_registers *registers, uint64_t number)
{
	return number < OP_REGISTERS && (registers->known >> number & 1);
}

static inline void op_register_set(struct op_registers *registers, unsigned int number,
				   uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static inline uint64_t op_arch_wrap(const struct op_arch *arch, uint64_t value)
{
	return arch->word_size == 4 ? (uint32_t)value : value;
}
