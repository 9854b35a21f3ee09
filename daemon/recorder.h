// The recorder that oprofiled and operf share: from a source's records to a session on disk.
#pragma once

#include <poll.h>

#include "daemon/journal.h"
#include "daemon/source/source.h"

#define OP_RECORDER_MOST_OTHER_FDS 16

struct op_recorder_options {
	const struct op_settings *settings;
	struct op_session_dir *dir;
	const struct op_notices *notices;
	struct op_trace trace;
	bool is_durable; // Ask the disk to keep what is written, even through a power cut.
};

struct op_recorder;

/**
 * Start sampling, and write the first segment's header. Takes `source`, also on failure. What
 * `options` points to must outlive the recorder.
 */
struct op_error *op_recorder_start(struct op_source *source,
				   const struct op_recorder_options *options,
				   struct op_recorder **ret);
void op_recorder_free(struct op_recorder *recorder); // Accepts NULL.
OP_DEFINE_AUTO(op_recorder)

/** Wait briefly for records or for one of `others`, whose revents it sets, and do what is due. */
struct op_error *op_recorder_run(struct op_recorder *recorder, struct pollfd *others, size_t count);
/** Return when all samples taken so far, and their images, are on disk. */
struct op_error *op_recorder_dump(struct op_recorder *recorder);
/** Dump, and complete the segment. The next one goes to whatever is `current` by then. */
struct op_error *op_recorder_end_segment(struct op_recorder *recorder);
/** Stop sampling. The totals then hold the events' whole times. */
struct op_error *op_recorder_stop(struct op_recorder *recorder);
/** Stop, and write the rest. `use` may be NULL. After this, only ask for totals. */
struct op_error *op_recorder_finish(struct op_recorder *recorder, const struct op_cpu_use *use);

/** Add the store names that it takes for kept, of files and of JIT logs. */
OP_MUST_CHECK bool op_recorder_list_kept(const struct op_recorder *recorder,
					 struct op_strings *names);

bool op_recorder_is_exhausted(struct op_recorder *recorder);
const struct op_totals *op_recorder_totals(struct op_recorder *recorder);
const struct op_recording *op_recorder_recording(const struct op_recorder *recorder);
