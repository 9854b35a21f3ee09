// Code that arm64's linkers and kernel leave without unwind rules, though its frames are known:
// PLT stubs and the vdso.
#pragma once

#include "libop/elf_file.h"

enum op_bare_kind {
	OP_BARE_UNKNOWN,
	OP_BARE_FRAMELESS, // It changes neither sp nor the link register.
	OP_BARE_SIGRETURN,
};

struct op_bare_range {
	uint64_t offset, size;
	enum op_bare_kind kind;
};

struct op_bare_code {
	struct op_bare_range ranges[8];
	size_t count;
};

struct op_bare_code op_bare_code_find(const struct op_elf *file);
enum op_bare_kind op_bare_code_at(const struct op_bare_code *code, uint64_t offset);
