// Unwind rules that are only in a separate debug file. This may block for ever.
#pragma once

#include "daemon/source/source.h"
#include "daemon/unwind/tables.h"

struct op_debug_search {
	const struct op_source_ops *source;
	uint32_t tid; // A thread that has the binary mapped.
	const char *path;
	const struct op_build_id *build_id;
	const struct op_debug_link *link;
};

void op_add_debug_frame(struct op_unwind_tables *tables, const struct op_debug_search *search);
