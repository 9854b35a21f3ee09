// What a session holds. The numbers of every enum here are stored: see doc/session-format.md.
#pragma once

#include "libdb/boot.h"
#include "libop/event.h"
#include "libop/identity.h"
#include "libutil/vector.h"

enum op_image_kind {
	OP_IMAGE_FILE = 0,
	OP_IMAGE_VDSO = 1,
	OP_IMAGE_KERNEL = 2,
	OP_IMAGE_MODULE = 3,
	OP_IMAGE_BPF = 4,
	OP_IMAGE_ANONYMOUS = 5,
	OP_IMAGE_JIT_FUNCTION = 6,
	OP_IMAGE_NAME = 7, // Nothing but a name.
};

/** Why the recorder could not read an image. */
enum op_image_fault {
	OP_FAULT_NONE = 0,
	OP_FAULT_GONE = 1,
	OP_FAULT_DENIED = 2,
	OP_FAULT_CHANGED = 3,
	OP_FAULT_TIMED_OUT = 4,
	OP_FAULT_UNMAPPED = 5, // The address was in no known mapping.
};

/** Its strings are never NULL, and belong to whoever gave it out. */
struct op_image_info {
	enum op_image_kind kind;
	enum op_image_fault fault;
	const char *path;
	const char *store_name; // Of its copy or its symbols in the image store, or "".
	struct op_file_id file;
	struct op_build_id build_id;
	uint32_t pid; // Anonymous regions and JIT functions: the owner and the addresses.
	uint64_t start, size;
	uint64_t load_time; // Tells apart what was loaded at one address.
};

// The paths of a kernel image that was recorded with no vmlinux file.
#define OP_KALLSYMS_IMAGE "/proc/kallsyms"
#define OP_NAMELESS_KERNEL_IMAGE "/no-vmlinux"

// The paths of the bare names under which interrupt work is rooted.
#define OP_HARDIRQ_IMAGE "[hardirq]"
#define OP_SOFTIRQ_IMAGE "[softirq]"
// The bare name that stands for callers which a frame pointer may have led past.
#define OP_SKIPPED_IMAGE "[skipped]"

// The bare names that stand for the whole stack of a wait.
#define OP_STACKLESS_IMAGE "[no stack]"
#define OP_NEW_THREAD_IMAGE "[new thread]" // It has yet to run.
// A second, on each CPU. If there are more switches, only some have their stacks taken.
#define OP_MOST_WAIT_STACKS 2000

// A module's init code lies apart from the rest. Its offsets count from here.
#define OP_MODULE_INIT_OFFSET UINT64_C(0x40000000)

static inline bool op_image_is_interrupt(const struct op_image_info *image)
{
	return image->kind == OP_IMAGE_NAME && (strcmp(image->path, OP_HARDIRQ_IMAGE) == 0 ||
						strcmp(image->path, OP_SOFTIRQ_IMAGE) == 0);
}

static inline bool op_image_is_wait(const struct op_image_info *image)
{
	return image->kind == OP_IMAGE_NAME && (strcmp(image->path, OP_STACKLESS_IMAGE) == 0 ||
						strcmp(image->path, OP_NEW_THREAD_IMAGE) == 0);
}

static inline bool op_image_is_kernel(enum op_image_kind kind)
{
	return kind == OP_IMAGE_KERNEL || kind == OP_IMAGE_MODULE || kind == OP_IMAGE_BPF;
}

#define OP_UNKNOWN_UID UINT32_MAX

/** A thread, between one exec or rename and the next. */
struct op_task_info {
	uint64_t serial; // Unique in a recording, and the same in all its segments.
	uint32_t pid, tid, parent_pid, uid;
	uint64_t start_time;
	uint32_t executable; // An image's index.
	uint32_t run;
	const char *name, *cgroup;
};

struct op_frame {
	uint64_t offset; // In the file; for kernel code, from its text; otherwise from `start`.
	uint32_t image;
	bool is_return; // A return address, which belongs to the instruction before it.
};

/** How a stack ends. Each is a root of the stack tree. */
enum op_cut {
	OP_WHOLE = 0,
	OP_CUT_NOT_RECORDED = 1,
	OP_CUT_DEPTH = 2,
	OP_CUT_COPY_FULL = 3,
	OP_CUT_NO_STACK = 4,
	OP_CUT_NO_RULE = 5,
	OP_CUT_BAD_RULE = 6,
	OP_CUT_NO_FILE = 7,
	OP_CUT_ANONYMOUS = 8,
	OP_CUT_UNMAPPED = 9,
	OP_CUT_FOREIGN = 10,
	OP_CUT_KERNEL_LIMIT = 11,
	OP_CUT_DAMAGED = 12,
	OP_CUT_RED_ZONE = 13,
	OP_CUT_CHAIN_END = 14,
	OP_CUT_BEFORE_IMPORT = 15,
	OP_CUT_SWITCHING = 16,
	OP_CUT_OTHER_STACK = 17,
	OP_CUT_NOT_TAKEN = 18,
	OP_CUT_FEW_REGISTERS = 19,
	OP_CUT_ROOTS = 32, // Numbers up to here are kept for later reasons.
};

enum op_state {
	OP_RUNNING = 0,
	OP_RUNNABLE = 1,
	OP_IO_WAIT = 2,
	OP_SLEEPING = 3,
};
#define OP_STATES 4

#define OP_UNKNOWN_CPU UINT32_MAX // Of an imported sample.

struct op_entry_key {
	uint64_t step; // Monotonic time, divided by the segment's step length.
	uint32_t event, task, cpu, state, stack;
};

struct op_amount {
	uint64_t count;
	uint64_t weight; // The events that the samples stand for.
};

struct op_entry {
	struct op_entry_key key;
	struct op_amount amount;
};

/** Samples and records that became no entry, by cause. */
enum op_tally {
	OP_LOST_IN_RING = 0,
	OP_LOST_IN_HARDWARE = 1,
	OP_LOST_UNWRITTEN = 2,
	OP_LOST_DAMAGED = 3,
	OP_SKIPPED_IDLE = 4,
	OP_SKIPPED_FILTERED = 5,
	OP_SKIPPED_OUTSIDE = 6, // Tasks of another pid namespace.
	OP_TASK_RECORDS_LOST = 7,
	OP_THROTTLES = 8,
	OP_UNWATCHED_CPUS = 9, // CPUs that came online during the run.
	// Records of switches. The record's time is the last up to which none was lost.
	OP_SWITCH_RECORDS_LOST = 10,
	OP_WEIGHTED_WAITING = 11, // Microseconds that were charged to another wait's stack.
	OP_TALLIES,
};

/** What an event did over some time, summed over CPUs. */
struct op_event_time {
	uint64_t enabled, running; // Nanoseconds.
	uint64_t counted;	   // The counter's own value.
};

/** What the whole machine did, in milliseconds summed over CPUs. All are 0 if that is unknown. */
struct op_load {
	uint64_t busy, io_wait, total;
};

/** What happened beside the entries. Each field is a sum in a uint64_t. */
struct op_accounts {
	uint64_t tallies[OP_TALLIES];
	struct op_event_time times[OP_MAX_EVENTS];
	struct op_load load;
};

static inline void op_event_time_add(struct op_event_time *sum, const struct op_event_time *part)
{
	sum->enabled += part->enabled;
	sum->running += part->running;
	sum->counted += part->counted;
}

struct op_span {
	uint64_t start, end;  // Monotonic.
	uint64_t wall_at_end; // Since the epoch.
};

/** The CPU time that the profiled tasks used, where it is known. */
struct op_cpu_use {
	uint64_t user, total;
};

struct op_segment_id {
	uint8_t bytes[16];
};
OP_DEFINE_VECTOR(op_segment_ids, struct op_segment_id)

struct op_host {
	char name[72], boot_id[40], kernel_release[72], machine[72];
	char cpu_name[128];
	uint64_t cpu_khz; // 0 if unknown.
	uint32_t cpu_count;
};

enum op_scope {
	OP_SCOPE_SYSTEM = 0,
	OP_SCOPE_COMMAND = 1,
	OP_SCOPE_PROCESSES = 2,
};

// The source of an import whose frames are bare names.
#define OP_FOLDED_SOURCE "folded stacks"

/** How a recording was made. */
struct op_recording {
	struct op_host host;
	struct op_events events;
	char source[32];
	bool by_nmi;
	enum op_scope scope;
	uint32_t separation, callers, stack_bytes;
	uint32_t run; // Of --repeat, from 1; or 0. It is stored with each task.
	struct op_boot boot;
};

/** Waits have segments of their own, beside those of the samples. */
static inline bool op_recording_is_of_waits(const struct op_recording *recording)
{
	return recording->events.count && recording->events.items[0].kind == OP_EVENT_OFF_CPU;
}

struct op_segment_header {
	struct op_segment_id id;
	struct op_segment_ids replaces;
	uint64_t step_length;
	uint64_t grain; // After a roll-up, how finely times are still known; otherwise 0.
	uint64_t slept; // For how long the machine had been suspended since it booted.
	struct op_recording recording;
};
