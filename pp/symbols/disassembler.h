// A binary's instructions as objdump prints them, through libopcodes.
#pragma once

#include "pp/jit/jit_code.h"
#include "pp/symbols/binary.h"
#include "pp/symbols/objdump_params.h"

struct op_instruction {
	uint64_t address;
	size_t size;
	// What objdump prints after "address:\t", on one line. It holds tabs, and names as they
	// were given. Lasts for the call.
	const char *text;
};

struct op_code_range {
	const char *section; // NULL in a linked file. In a module, the next two are offsets in it.
	uint64_t start, end;
};

struct op_disassembly_sink {
	void *context;
	struct op_error *(*take)(void *context, const struct op_instruction *instruction);
	/** Names an address of a linked file. May be NULL, and may give NULL. */
	const char *(*name_of)(void *context, uint64_t address, uint64_t *ret_offset);
};

struct op_disassembler; // libopcodes has static state, so use them all on one thread.

/** Borrows `binary`, on which op_binary_add_symbols() has been called, and copies `style`. */
struct op_error *op_disassembler_new(const struct op_binary *binary,
				     const struct op_disassembly_style *style,
				     struct op_disassembler **ret);
/** The same for a function, which is borrowed. ENOTSUP if it has no code that can be decoded. */
struct op_error *op_disassembler_for_jit(const struct op_jit_function *function,
					 const struct op_disassembly_style *style,
					 struct op_disassembler **ret);
void op_disassembler_free(struct op_disassembler *disassembler); // Accepts NULL.
OP_DEFINE_AUTO(op_disassembler)

/** As in "elf64-x86-64". */
const char *op_disassembler_format(const struct op_disassembler *disassembler);
/** NULL if no section of code holds the start of the range. */
const char *op_disassembler_section(const struct op_disassembler *disassembler,
				    struct op_code_range range);
/**
 * Pass on instructions that cover every byte of the range, as far as its section goes. In a
 * module, they name the targets of their relocations.
 */
struct op_error *op_disassemble(struct op_disassembler *disassembler, struct op_code_range range,
				const struct op_disassembly_sink *sink);
