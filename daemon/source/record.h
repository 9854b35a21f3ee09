// What every source yields. A record, and all it points to, lasts only for the call.
#pragma once

#include "daemon/unwind/snapshot.h"
#include "libdb/model.h"

enum op_record_type {
	OP_RECORD_SAMPLE,
	OP_RECORD_MAPPING,
	OP_RECORD_UNMAPPING, // Kernel code was freed. Only its start and end are given.
	OP_RECORD_FORK,
	// The new program's mappings follow, then its interpreter's, then the vdso.
	OP_RECORD_EXEC,
	OP_RECORD_NAME,
	OP_RECORD_OWNER, // Comes before a process's first sample.
	OP_RECORD_EXIT,
	OP_RECORD_TALLY, // Samples or records that were lost or left out.
	OP_RECORD_EVENT_TIME,
	OP_RECORD_RECALL,   // The source needs back what it has lent.
	OP_RECORD_PROGRESS, // All records up to this time have been given.

	// These come in time order among themselves, across CPUs. The idle task has none.
	OP_RECORD_SWITCH_OUT, // A thread leaves its CPU. `sample` has the state and the stack.
	OP_RECORD_WAKE_UP,    // The thread `tid` becomes runnable. The pid is not needed.
	OP_RECORD_SWITCH_IN,  // Of `sample`, only `cpu` is set.
};

enum op_interrupt {
	OP_NO_INTERRUPT,
	OP_HARDIRQ,
	OP_SOFTIRQ,
	OP_INTERRUPT_KINDS,
};

struct op_sample {
	uint32_t event, cpu;
	uint64_t weight;
	uint64_t address;
	bool in_kernel;
	enum op_interrupt interrupt;  // Its work is no task's, and its chain ends where it began.
	struct op_chain kernel_chain; // The address again, then its callers.
	bool kernel_chain_is_cut;
	uint64_t kernel_link; // arm64's link register at the sample, or 0.
	bool has_user_state;
	bool has_chain_only; // The user state is no more than its frame chain.
	bool lacks_callers;  // Though the recording's other events have them.
	bool is_lent;	     // What it points to lasts until the next recall or progress.
	struct op_snapshot user;

	// Only of a switch out, which has no event, weight or interrupt:
	enum op_state state; // OP_RUNNABLE if it was preempted.
	bool lacks_stack;    // Only `cpu` and `state` are set: the thread's other stacks stand in.
	bool may_be_io; // Without the stack, the source cannot tell a sleep from a wait for I/O.
	bool was_found; // This is what a look at the thread found, which ended at this time.
};

/** Executable memory. A mapping of the kernel itself replaces all of the kernel's and modules'. */
struct op_mapping {
	enum op_image_kind kind;
	uint64_t start, end, offset;
	const char *path;
	uint64_t device, inode, generation;
	uint64_t wall_time;		// When it was made, or seen.
	uint64_t cookie;		// By which the source holds its file, or 0.
	uint64_t file_size, file_mtime; // When it was made. Both are 0 if unknown.

	struct op_build_id build_id; // Empty if unknown.

	// For kernel code:
	const char *symbols_name; // Unique to its symbols; NULL if addresses are hidden from us.
	const char *symbols;	  // In the image store's format; NULL if they have to be read.
	// The same, where they are too many to copy. The source owns this; its first user empties
	// it.
	struct op_buffer *ready_symbols;
};

struct op_record {
	enum op_record_type type;
	uint64_t time; // Monotonic.
	uint32_t pid, tid;
	union {
		struct op_sample sample;
		struct op_mapping mapping;
		struct {
			uint32_t parent_pid, parent_tid;
			bool is_kernel_thread;
		} fork;
		const char *name; // Also of an exec.
		struct {
			uint32_t uid;
			const char *cgroup;
		} owner;
		struct {
			enum op_tally cause;
			uint64_t count;
		} tally;
		struct {
			uint32_t event;
			struct op_event_time since_last;
		} event_time;
		uint64_t wall_time; // Of progress.
	};
};

struct op_sink {
	struct op_error *(*take)(struct op_sink *sink, const struct op_record *record);
};

static inline struct op_error *op_give_tally(struct op_sink *sink, enum op_tally cause,
					     uint64_t count)
{
	return sink->take(
		sink, &(struct op_record){ .type = OP_RECORD_TALLY, .tally = { cause, count } });
}

static inline struct op_error *op_give_recall(struct op_sink *sink)
{
	return sink->take(sink, &(struct op_record){ .type = OP_RECORD_RECALL });
}

/** Give what an event has gained since *told, and make that `total`. */
static inline struct op_error *op_give_event_time(struct op_sink *sink, uint32_t event,
						  struct op_event_time total,
						  struct op_event_time *told)
{
	struct op_event_time gained = { total.enabled - told->enabled,
					total.running - told->running,
					total.counted - told->counted };
	*told = total;
	return sink->take(sink, &(struct op_record){ .type = OP_RECORD_EVENT_TIME,
						     .event_time = { event, gained } });
}
