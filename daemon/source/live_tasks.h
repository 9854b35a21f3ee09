// Reads running processes from /proc. One that ends meanwhile is no error. A process can hold up
// op_live_read_thread() and op_live_describe_process() for ever, so those are for a scout.
#pragma once

#include "daemon/source/record.h"

struct op_thread_state {
	char name[64];
	char letter; // Of its state, as ps shows it.
	bool is_dead, is_kernel_thread;
	uint32_t parent_pid, cpu;
	uint64_t start_time;
};

bool op_live_read_thread(uint32_t pid, uint32_t tid, struct op_thread_state *ret);
/** Fails if /proc numbers processes otherwise than the kernel does for us. */
struct op_error *op_live_check_proc(void);
struct op_error *op_live_processes(struct op_u32s *pids);
struct op_error *op_live_threads(uint32_t pid, struct op_u32s *tids);
/** Add all that descend from `pids` to it, apart from this process. */
struct op_error *op_live_add_descendants(struct op_u32s *pids);
/** The process that the thread belongs to, or 0 if there is no such thread. */
uint32_t op_live_process_of(uint32_t tid);

/** The real user of a process, or false if it has gone. */
bool op_live_user_of(uint32_t pid, uint32_t *ret);

/** Give the records that would have brought the process to its present state. */
struct op_error *op_live_describe_process(uint32_t pid, struct op_sink *sink);
/** Only that it exists, with its name, and with no time of its start. */
struct op_error *op_live_describe_leader(uint32_t pid, struct op_sink *sink);
struct op_error *op_live_describe_owner(uint32_t pid, struct op_sink *sink);
