// Reads folded stacks, as in "app;main;work 123", into a session.
#pragma once

#include "libdb/session_dir.h"

/** Write all of `in` to new segments of `dir`, and count its samples. */
struct op_error *op_import_folded(FILE *in, struct op_session_dir *dir, uint32_t separation,
				  const struct op_notices *notices, uint64_t *samples);
