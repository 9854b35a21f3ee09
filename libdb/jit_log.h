// What a process announced of its generated code, as the image store keeps it. The numbers here
// are stored: see doc/session-format.md.
#pragma once

#include "libdb/chunk.h"

#define OP_JIT_LOG_PREFIX "jit-"
#define OP_JIT_LOG_LIMIT (1024 * OP_MIB) // Inflated.
#define OP_JIT_MOST_RECORDS 4000000

// The offset of a stack's innermost frame in generated code may also tell in which tenth of its
// time step the sample fell, from 1 to 10.
#define OP_JIT_TENTH_SHIFT 56
#define OP_JIT_OFFSET_MASK ((UINT64_C(1) << OP_JIT_TENTH_SHIFT) - 1)

// In the bare name [skipped], an offset other than 0 says that the frame below may have a caller
// here. It is that caller's return address, or this.
#define OP_DOUBT_WITHOUT_ADDRESS 1

static inline bool op_image_has_jit_log(const struct op_image_info *image)
{
	return image->kind == OP_IMAGE_ANONYMOUS && *image->store_name;
}

// As a line's file: the script that the function's name gives.
#define OP_JIT_OWN_SCRIPT "?"

enum op_runtime {
	OP_RUNTIME_UNKNOWN = 0,
	OP_RUNTIME_JVM = 1,
	OP_RUNTIME_V8 = 2,
	OP_RUNTIME_DOTNET = 3,
	OP_RUNTIME_ERLANG = 4,
	OP_RUNTIMES,
};

enum op_jit_record_kind {
	OP_JIT_LOAD = 0,
	OP_JIT_UNLOAD = 1,	  // Of the function at `start`.
	OP_JIT_MOVE = 2,	  // Of the function with `key`, to `start`.
	OP_JIT_LINES_OF_NEXT = 3, // For the next function with `key`.
	OP_JIT_LINES_OF_LAST = 4,
	OP_JIT_RUNTIME = 5, // `key` is an enum op_runtime.
	OP_JIT_FAULT = 6,   // `name` says what was wrong with a file.
};

/** It was announced at some time between these two, which are monotonic. */
struct op_jit_window {
	uint64_t earliest, latest;
};

/** What it points to is borrowed. */
struct op_jit_record {
	enum op_jit_record_kind kind;
	uint32_t elf_machine;
	struct op_jit_window time;
	uint64_t key; // The address by which the runtime's other records refer to the function.
	uint64_t start, size;
	const char *name;      // NULL counts as empty.
	struct op_cursor data; // The code, if it was given; or lines.
};

struct op_jit_line {
	uint64_t address;
	uint32_t number;
	const char *file;
};

void op_jit_record_encode(struct op_buffer *out, const struct op_jit_record *record);
struct op_jit_record op_jit_record_decode(struct op_cursor *in);

// Each line is coded against the one before. That starts zeroed, and these two update it.
void op_jit_line_encode(struct op_buffer *out, struct op_jit_line line, struct op_jit_line *last);
bool op_jit_line_decode(struct op_cursor *in, struct op_jit_line *last);
