// What unit tests share.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libutil/file.h"

/** Unlike cmocka's assertions, the static analyser can see that this one does not return. */
#define require(condition)                                   \
	do {                                                 \
		if (!(condition)) {                          \
			fail_msg("%s is false", #condition); \
			abort();                             \
		}                                            \
	} while (0)

static inline void assert_ok(struct op_error *err)
{
	if (err) {
		fail_msg("%s", err->cause);
		abort();
	}
}

/** The error must hold `part` in its cause, and have a remedy. Frees it. */
static inline void assert_refused(struct op_error *err, const char *part)
{
	require(err);
	if (!strstr(err->cause, part))
		fail_msg("\"%s\" does not hold \"%s\"", err->cause, part);
	assert_non_null(err->remedy);
	op_error_free(err);
}

/** The next of a sequence that depends only on the seed. */
static inline uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return *seed >> 24;
}
