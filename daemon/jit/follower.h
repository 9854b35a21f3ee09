// Follows the JIT files of one process as they grow, and appends what is new to its log in the
// image store. It may block for ever, so it runs on a worker; one thread uses it at a time.
#pragma once

#include "daemon/jit/home.h"
#include "daemon/source/source.h"
#include "libdb/image_store.h"
#include "libdb/jit_log.h"

struct op_jit_follower;

/** One look at the files. */
struct op_jit_visit {
	struct op_image_store store;
	char *dump_path; // Of the jitdump that the process has mapped, or NULL.
	enum op_runtime runtime;
	bool has_ended; // The process has, so a record that is not whole was cut.
	bool is_last;

	// What came of it.
	bool keeps_frames, has_files, has_more;
	struct op_strings faults;
};

/** Does not block. NULL when out of memory. */
struct op_jit_follower *op_jit_follower_new(const struct op_source_ops *source,
					    const struct op_jit_process *process,
					    const char *log_name);
void op_jit_follower_free(struct op_jit_follower *follower); // Accepts NULL.

/** The first visit only finds the process, and is quick. Each later one reads a bounded part. */
void op_jit_follow(struct op_jit_follower *follower, struct op_jit_visit *visit);
