// The one error type. NULL means success.
#pragma once

#include "libutil/auto.h"

struct op_error {
	int code;     // An errno value, for callers that branch on it.
	char *cause;  // What failed, and on which file, event or process.
	char *remedy; // What the user can do next, or NULL.
};

/** Static and never changed: reporting it needs no memory. */
extern struct op_error op_out_of_memory;

#define OP_ERROR_RESULT __attribute__((returns_nonnull, warn_unused_result))

OP_ERROR_RESULT struct op_error *op_error_new(int code, const char *format, ...) OP_PRINTF(2, 3);
/** An error for the current errno, whose text is appended to the cause. */
OP_ERROR_RESULT struct op_error *op_error_errno(const char *format, ...) OP_PRINTF(1, 2);
/** Set the remedy unless there is one. Passes NULL through. */
struct op_error *op_error_advise(struct op_error *err, const char *format, ...) OP_PRINTF(2, 3);
/** Put "context: " before the cause. Passes NULL through. */
struct op_error *op_error_within(struct op_error *err, const char *format, ...) OP_PRINTF(2, 3);
void op_error_free(struct op_error *err); // Accepts NULL.
OP_DEFINE_AUTO(op_error)

/** Return from the calling function if `call` gives an error. */
#define OP_TRY(call)                                \
	do {                                        \
		struct op_error *failure_ = (call); \
		if (failure_)                       \
			return failure_;            \
	} while (0)

/** Return from the calling function if `allocated` is false or NULL. */
#define OP_TRY_ALLOC(allocated)                   \
	do {                                      \
		if (!(allocated))                 \
			return &op_out_of_memory; \
	} while (0)
