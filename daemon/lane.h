// The way of a sample from a source's rings to a segment. All that it changes for a sample is its
// own, so that a recorder can come to have one lane for each group of CPUs.
#pragma once

#include "daemon/journal.h"
#include "daemon/waiting.h"

struct op_lane {
	struct op_sink sink;
	struct op_source *source; // The rings.
	struct op_rule_cache rules;
	struct op_journal *journal; // The stack table and the segment writer.
	struct op_waiting waiting;
	struct op_attributor attributor;
	struct op_attribution scratch;

	// The recorder's.
	struct op_process_table *processes;
	const struct op_trace *trace;
};

/** Takes `source`. The caller then sets the journal, and the attributor's images and settings. */
void op_lane_init(struct op_lane *lane, struct op_source *source,
		  struct op_process_table *processes, const struct op_trace *trace);
void op_lane_release(struct op_lane *lane);

/** Try the waiting samples again. Those that await an image only if there is news of images. */
struct op_error *op_lane_retry(struct op_lane *lane, bool has_news);
/** Whether a sample taken by `time` still waits. */
bool op_lane_waits(const struct op_lane *lane, uint64_t time);
