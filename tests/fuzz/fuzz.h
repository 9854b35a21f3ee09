// A fuzz target gives any bytes to one of our parsers, and what comes out to the code that uses it.
// It passes unless it crashes, leaks, hangs or fails a FUZZ_CHECK.
#pragma once

#include "libutil/buffer.h"
#include "libutil/notice.h"

struct fuzz_input {
	struct op_cursor bytes;
	unsigned int variant; // Which way to use them.
	const char *dir;      // An empty one, for this input alone.
};

struct fuzz_target {
	const char *name;
	unsigned int variants;
	void (*run)(const struct fuzz_input *input);
};

// Each has a file of its name.
extern const struct fuzz_target fuzz_daemonrc, fuzz_driver, fuzz_folded, fuzz_go, fuzz_jit,
	fuzz_names, fuzz_original, fuzz_perf_data, fuzz_segment, fuzz_specs, fuzz_unwind;

/** Exits if there is none. */
const struct fuzz_target *fuzz_target_named(const char *name);
void fuzz_run(const struct fuzz_target *target, struct op_cursor bytes, unsigned int variant);

#define FUZZ_DIR_PREFIX "oprofile-fuzz-"
/** They go nowhere, but are formatted. */
extern const struct op_notices fuzz_notices;

_Noreturn void fuzz_fail(const char *file, int line, const char *what);
#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/** Whether there is no error. Frees it. */
bool fuzz_ok(struct op_error *err);
/** A new string, up to the first NUL. */
char *fuzz_text(struct op_cursor bytes);
/** Write a file under the input's directory. Gives its path as a new string, or NULL. */
char *fuzz_put(const struct fuzz_input *input, const char *name, struct op_cursor bytes);
/** A new descriptor of a file with these bytes. */
int fuzz_file(struct op_cursor bytes);

static inline struct op_cursor fuzz_bytes_of(const char *text)
{
	return (struct op_cursor){ .data = (const uint8_t *)text, .size = strlen(text) };
}

static inline bool fuzz_starts_with(struct op_cursor bytes, const char *start)
{
	return bytes.size >= strlen(start) && memcmp(bytes.data, start, strlen(start)) == 0;
}
