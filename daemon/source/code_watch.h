// Follows modules and BPF programs for perf_event, which has no record for a module.
//
// The list of modules is read later than the samples that it must name. So between two readings,
// an address that may have changed hands is left without a name.
#pragma once

#include "daemon/source/live_modules.h"

struct op_code_watch {
	struct op_live_kernel *kernel;
	uint64_t clock_offset;
	int uevents; // A file that counts them. Each load and unload is one.
	uint64_t uevent_count;
	struct op_modules modules; // At the last reading.
	uint64_t read_at, drained_until;
	uint64_t
		doubt_until; // Unless 0, the sink has only the modules that are certain until then.
};

void op_code_watch_init(struct op_code_watch *watch, struct op_live_kernel *kernel);
void op_code_watch_release(struct op_code_watch *watch);

/** Tell the sink of the kernel and of all that is loaded. */
struct op_error *op_code_watch_start(struct op_code_watch *watch, struct op_sink *sink);
/** Before each drain, which will go up to `time`. */
struct op_error *op_code_watch_check(struct op_code_watch *watch, uint64_t time,
				     struct op_sink *sink);
/** Before each kernel sample. */
struct op_error *op_code_watch_prepare(struct op_code_watch *watch, const struct op_record *sample,
				       struct op_sink *sink);
/** Pass on the mapping or unmapping of a BPF function. */
struct op_error *op_code_watch_pass_bpf(struct op_code_watch *watch, const struct op_record *record,
					struct op_sink *sink);
