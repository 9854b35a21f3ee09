// Where a process puts its JIT files: in its own root, under the pid that it knows itself by.
// These functions may block for ever.
#pragma once

#include "libutil/error.h"

/** As the records tell of it. */
struct op_jit_process {
	uint32_t pid, tid, parent_pid;
	uint32_t uid;	  // May be OP_UNKNOWN_UID.
	uint64_t born_at; // Monotonic.
	bool has_parents_code;
};

struct op_jit_home {
	int root, tmp; // A container's mounts are gone with it, but what is held stays.
	uint32_t own_pid;
	uint32_t parents_pid;		  // As it knows that; 0 unless it has that one's code.
	uint32_t uids[2];		  // Real and effective.
	uint64_t born_at, parent_born_at; // On the wall clock.
};

/** If that cannot be found, the home holds no files. */
struct op_jit_home op_jit_home_of(const struct op_jit_process *process);
void op_jit_home_release(struct op_jit_home *home);

/**
 * An O_PATH descriptor of the file at an absolute path, or -1. If something is there that must not
 * be read, *refusal says why.
 */
int op_jit_home_find(const struct op_jit_home *home, const char *path, bool is_parents,
		     const char **refusal);

/** Whether a JVM was told to keep frame pointers, by its arguments or its environment. */
bool op_jvm_keeps_frames(uint32_t tid);
