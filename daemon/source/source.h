// Where samples come from. A source is the only part of the recorder that touches the live system.
#pragma once

#include "daemon/source/record.h"
#include "libdb/access.h"
#include "libop/events/plan.h"
#include "libop/settings.h"
#include "libutil/notice.h"

struct op_target {
	enum op_scope scope;
	// OP_SCOPE_COMMAND: one process, to be sampled from its next exec on.
	struct op_u32s pids;
};

/** Embedded in each source's own struct. */
struct op_source {
	const struct op_source_ops *ops;
	struct op_recording recording; // What it really does, which may be less than was asked.
	int fd;			       // Readable when a drain is due.
	/**
	 * It gives the records of switches, as `off_cpu` in the settings asks, with stacks even if
	 * samples have none. The recorder makes the event OFF_CPU of them; `recording` leaves it
	 * out.
	 */
	bool gives_switches;
	unsigned int switches_lack; // Bits of enum op_wait_lack.
};

/** A thread that has, or had, a file mapped. */
struct op_mapper {
	uint32_t pid, tid, parent_pid, uid;
};

struct op_opened_file {
	int fd; // It may be O_PATH.
	struct op_file_id id;
};

struct op_source_ops {
	const char *name;
	/** Its records are of the past, so it loses nothing by waiting. It opens its own way. */
	bool is_replay;
	/** Get ready, without sampling yet. Each way in which it falls short is one notice. */
	struct op_error *(*open)(const struct op_settings *settings, const struct op_target *target,
				 const struct op_notices *notices, struct op_source **ret);
	/** Describe what already runs, as ordinary records, and begin to sample. */
	struct op_error *(*start)(struct op_source *source, struct op_sink *sink);
	/** Pass on what is waiting, with each sample after the records before it. Never blocks. */
	struct op_error *(*drain)(struct op_source *source, struct op_sink *sink);
	/** End sampling, and pass on the rest. */
	struct op_error *(*stop)(struct op_source *source, struct op_sink *sink);
	/** No file is needed any more for the records up to `time`. NULL if the source holds none.
	 */
	void (*settle)(struct op_source *source, uint64_t time);
	/** Have the next drain find all files that only the source still holds. May be NULL too. */
	void (*hurry)(struct op_source *source);
	/** Describe a process's mappings as they are now, and give the time it took. May be NULL.
	 */
	struct op_error *(*describe_mappings)(struct op_source *source, uint32_t pid, uint32_t tid,
					      struct op_sink *sink, uint64_t *cost);
	/** Give a switch out that `was_found`, as live_waits.h makes it. May be NULL. */
	struct op_error *(*describe_wait)(struct op_source *source, uint32_t pid, uint32_t tid,
					  struct op_sink *sink);
	/** Whether every task of the target has ended. */
	bool (*is_exhausted)(struct op_source *source);
	void (*close)(struct op_source *source);

	// The rest may block for ever. They run on other threads, and may outlive the source.

	/** Open the very file, or vdso, that a thread has mapped; or what seems a module's file. */
	enum op_image_fault (*open_file)(const struct op_mapping *mapping, struct op_mapper mapper,
					 struct op_opened_file *ret);
	/** Open a regular file by a path of the thread `tid`'s, to read. Gives -1 on failure. */
	int (*open_path)(const char *path, uint32_t tid);
	bool (*may_open)(const struct op_reader *reader, const char *path, int fd);
	/** The symbols of a kernel or module mapping, in the image store's format. */
	struct op_error *(*read_symbols)(const struct op_mapping *mapping, struct op_buffer *out);
};

/** What the settings ask of a source, less the events. */
struct op_recording op_recording_for(const struct op_source_ops *ops,
				     const struct op_settings *settings, enum op_scope scope);
static inline enum op_event_use op_use_of(const struct op_recording *recording)
{
	return recording->callers ? OP_TO_SAMPLE_STACKS : OP_TO_SAMPLE;
}

/** Fill in its events, and from it, the source and the CPU's speed in `can`. */
struct op_error *op_plan_recording(struct op_recording *recording,
				   const struct op_event_specs *specs, struct op_abilities *can,
				   struct op_event_setups *ret);
/** The source that a choice comes to on this machine. This may load the driver. */
struct op_error *op_source_choose(enum op_source_choice choice, const struct op_notices *notices,
				  const struct op_source_ops **ret);
struct op_error *op_source_open(const struct op_settings *settings, const struct op_target *target,
				const struct op_notices *notices, struct op_source **ret);
void op_source_free(struct op_source *source); // Accepts NULL.
OP_DEFINE_AUTO(op_source)

#define OP_STANDS_IN_PHRASE "the timer in place of"
/** The source, the real events and their rates, in lines for a user. */
void op_source_describe(const struct op_source *source, struct op_buffer *out);
