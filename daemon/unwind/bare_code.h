// Stretches of code whose frames are known without unwind rules. On arm64 they are PLT stubs, the
// vdso and changes of stack; landmarks.h finds x86's.
#pragma once

#include "libop/elf_file.h"

enum op_bare_kind {
	OP_BARE_UNKNOWN,
	OP_BARE_FRAMELESS, // It changes neither sp nor the link register.
	OP_BARE_SIGRETURN,
	// These hold whatever the rules say.
	OP_BARE_CLONED, // Just after the system call: frameless, but outermost in the child.
	OP_BARE_OUTERMOST,
	OP_BARE_BEFORE_CONTEXT, // The byte before the code that a coroutine returns to.
	OP_BARE_SWITCHING,
	OP_BARE_MISDESCRIBED, // Its rules are wrong, so it has none.
};

struct op_bare_range {
	uint64_t offset, size;
	enum op_bare_kind kind;
};

struct op_bare_code {
	struct op_bare_range ranges[48];
	size_t count;
};

struct op_bare_code op_bare_code_find(const struct op_elf *file);
/** Ranges past the limit are left out. */
void op_bare_code_add(struct op_bare_code *code, uint64_t offset, uint64_t size,
		      enum op_bare_kind kind);
enum op_bare_kind op_bare_code_at(const struct op_bare_code *code, uint64_t offset);
