// Takes an x86 instruction apart, as far as following the stack pointer needs.
#pragma once

#include "libutil/cursor.h"

// Registers as instructions number them.
enum {
	OP_X86_SP = 4,
	OP_X86_BP = 5,
	OP_X86_NO_REGISTER = 16,
};

#define OP_X86_0F 0x100	   // Added to an opcode that follows the byte 0f.
#define OP_X86_OTHER 0x200 // The opcode of all longer ones, and of vector instructions.

struct op_x86_instruction {
	uint16_t opcode;
	uint8_t length;
	bool is_word_sized; // Its operands are as wide as an address.
	uint8_t reg;	    // From the ModRM byte, or else from the opcode's low bits.
	uint8_t extension;  // The same three bits of ModRM, where they belong to the opcode.
	uint8_t rm;	    // The other operand, if it is a register.
	uint8_t base;	    // If it is memory at a register plus `displacement`, that register.
	bool is_at_fixed_address;
	int64_t displacement, immediate;
};

/** False if it is cut short or unknown. `word_size` is 4 or 8. */
bool op_x86_decode(struct op_cursor *in, unsigned int word_size, struct op_x86_instruction *ret);
