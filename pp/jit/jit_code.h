// One process's generated code through time, from its log in the image store.
#pragma once

#include "libdb/jit_log.h"
#include "libutil/text.h"

/** One load of one function. What it points to lasts as long as its op_jit_code. */
struct op_jit_function {
	const char *name;
	uint64_t start, size;
	struct op_jit_window loaded;
	uint64_t unloaded_at; // UINT64_MAX if it never was.
	uint32_t serial;      // In the order of the log.
	uint32_t elf_machine;
	const uint8_t *code; // NULL if the runtime gave none.
	struct op_cursor lines;
	const char *script;   // For lines that lack their file; or NULL.
	uint64_t lines_start; // What their addresses have in place of `start`.
};

struct op_jit_code;

/** A missing log gives no functions. What is wrong with it, or was with its files, joins `faults`.
 */
struct op_error *op_jit_code_read(const char *path, struct op_strings *faults,
				  struct op_jit_code **ret);
void op_jit_code_free(struct op_jit_code *code); // Accepts NULL.
OP_DEFINE_AUTO(op_jit_code)

enum op_runtime op_jit_code_runtime(const struct op_jit_code *code);

struct op_jit_match {
	const struct op_jit_function *function; // NULL if none is known.
	bool is_timeless;			// It is the answer for any time.
	bool is_uncertain;			// One of another name may have been there still.
};

struct op_jit_match op_jit_code_find(const struct op_jit_code *code, uint64_t address,
				     uint64_t time);

/** The file is NULL if the address has no line. */
struct op_jit_line op_jit_function_line(const struct op_jit_function *function, uint64_t address);
