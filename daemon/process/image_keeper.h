// Copies images into the store, in the background. A copy that fails costs a notice.
#pragma once

#include "daemon/process/image.h"
#include "daemon/source/source.h"
#include "libdb/image_store.h"
#include "libutil/jobs.h"

struct op_image_keeper {
	const struct op_source_ops *source;
	struct op_session_dir *dir;
	bool is_durable;
	const struct op_notices *notices;
	struct op_jobs *jobs;
	unsigned int failures;
	uint64_t last_failed; // A hash of its path.
};

/** Keep a file and its separate debug file. Takes `fd`, which may be O_PATH. */
void op_keep_file(struct op_image_keeper *keeper, const struct op_image *image, int fd,
		  const struct op_debug_link *link, struct op_mapper mapper);
/** Keep the symbols of the kernel, or the symbols and the file of a module. */
void op_keep_symbols(struct op_image_keeper *keeper, const struct op_mapping *mapping);
