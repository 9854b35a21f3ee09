// oparchive, from its options to its directory.
#pragma once

#include "pp/options.h"

/** A zeroed one holds the defaults. */
struct op_archive_options {
	struct op_shared_options shared;
	char *directory;
	int only_lists;
};

void op_archive_options_release(struct op_archive_options *options);
struct op_error *op_archive_run(const struct op_archive_options *options,
				const struct op_strings *words, const struct op_notices *notices,
				FILE *out);
