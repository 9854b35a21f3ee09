// Asks the debuginfod servers that DEBUGINFOD_URLS names for files, by build id.
#pragma once

#include "libutil/notice.h"
#include "pp/symbols/binary.h"

struct op_fetcher;

enum op_fetch_kind {
	OP_FETCH_DEBUG_DATA,
	OP_FETCH_EXECUTABLE,
};

/** Leaves *ret NULL if no server is named. Asks none yet. */
struct op_error *op_fetcher_new(const struct op_notices *notices, struct op_fetcher **ret);
void op_fetcher_free(struct op_fetcher *fetcher); // Accepts NULL.

/**
 * A file with this build id, which messages say is for `path`; or NULL. Any failure but that no
 * server has it costs a warning. `fetcher` may be NULL.
 */
struct op_binary *op_fetch(struct op_fetcher *fetcher, enum op_fetch_kind kind,
			   const struct op_build_id *build_id, const char *path);
