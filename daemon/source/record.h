// What every source yields. A record, and all it points to, lasts only for the call.
#pragma once

#include "daemon/unwind/snapshot.h"
#include "libdb/model.h"

enum op_record_type {
	OP_RECORD_SAMPLE,
	OP_RECORD_MAPPING,
	OP_RECORD_FORK,
	// The new program's mappings follow, then its interpreter's, then the vdso.
	OP_RECORD_EXEC,
	OP_RECORD_NAME,
	OP_RECORD_OWNER, // Comes before a process's first sample.
	OP_RECORD_EXIT,
	OP_RECORD_TALLY, // Samples or records that were lost or left out.
	OP_RECORD_EVENT_TIME,
	OP_RECORD_PROGRESS, // All records up to this time have been given.
};

struct op_sample {
	uint32_t event, cpu;
	uint64_t weight;
	uint64_t address;
	bool in_kernel;
	struct op_chain kernel_chain; // The address again, then its callers.
	bool kernel_chain_is_cut;
	bool has_user_state;
	struct op_snapshot user;
};

/** Executable memory. A mapping of the kernel itself replaces all of the kernel's and modules'. */
struct op_mapping {
	enum op_image_kind kind;
	uint64_t start, end, offset;
	const char *path;
	uint64_t device, inode;
	uint64_t wall_time; // When it was made, or seen.

	// For kernel code:
	const char *symbols_name; // Unique to its symbols; NULL if addresses are hidden from us.
	struct op_build_id build_id;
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
