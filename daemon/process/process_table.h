// Follows processes and threads through fork, exec, rename, mapping and exit.
#pragma once

#include "daemon/process/address_space.h"
#include "libutil/map.h"

enum op_stage {
	OP_STAGE_RUNNING,
	OP_STAGE_LOADING,  // Inside exec: the user registers are still the old program's.
	OP_STAGE_STARTING, // Loaded, but not yet seen to run.
};

/** A process, from one exec to the next. */
struct op_process {
	unsigned int references;
	uint32_t pid, parent_pid, uid;
	char *cgroup; // May be NULL.
	struct op_address_space *space;
	size_t weight; // Of that, with what has been mapped over since it was last weighed.
	struct op_binding *executable; // NULL if it has none, or none yet.
	enum op_stage stage;
	bool is_kernel_thread;
	bool was_forked; // And has not called exec since.
	bool is_replaced;
	uint64_t replaced_at;
	uint64_t search_after; // When code that it may have moved can be looked for again.
};

/** A thread, until it execs or is renamed. */
struct op_task {
	unsigned int references;
	uint64_t serial;
	uint32_t tid;
	struct op_process *process;
	char name[64];
	uint64_t start_time, last_seen;
	bool has_exited;
};

struct op_task *op_task_ref(struct op_task *task);
void op_task_unref(struct op_task *task); // Accepts NULL.

OP_DEFINE_MAP(op_task_map, uint64_t, struct op_task *, op_hash_u64, op_equal_u64)
OP_DEFINE_MAP(op_process_map, uint64_t, struct op_process *, op_hash_u64, op_equal_u64)

/** A zeroed one is empty. */
struct op_process_table {
	struct op_task_map tasks;
	struct op_process_map processes;
	struct op_address_space *kernel_space;
	struct op_binding *kernel;
	struct op_task *interrupts[OP_INTERRUPT_KINDS]; // Made-up tasks that own their work.
	uint64_t last_serial;
	uint64_t search_after; // As for a process, but for all.
};

void op_process_table_release(struct op_process_table *table);
/** Apply a mapping, unmapping, fork, exec, name, owner or exit. */
struct op_error *op_process_table_apply(struct op_process_table *table,
					const struct op_record *record);
/** The thread of a record, made up if it is unknown. NULL when out of memory. */
struct op_task *op_process_table_task(struct op_process_table *table,
				      const struct op_record *record);
/** The task that owns the work of a kind of interrupt. NULL when out of memory. */
struct op_task *op_process_table_interrupt(struct op_process_table *table, enum op_interrupt kind);
/** Forget what ended well before `time`. */
struct op_error *op_process_table_sweep(struct op_process_table *table, uint64_t time);
