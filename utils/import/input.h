// Opens what is to be imported as a regular file, since perf.data is read twice.
#pragma once

#include "libutil/notice.h"

#define OP_STANDARD_INPUT "-"

/** What comes through a pipe is first copied to a nameless file in TMPDIR. `name` is for notices.
 */
struct op_error *op_import_open_input(const char *path, const char *name,
				      const struct op_notices *notices, int *ret);
