// The way of a sample from a source's rings to a segment. All that it changes for a sample is its
// own, so that a recorder can have one lane for each group of CPUs.
#pragma once

#include "daemon/journal.h"
#include "daemon/waiting.h"

struct op_lane {
	struct op_sink sink;
	struct op_rule_cache rules;
	struct op_journal *journal; // The stack table and the segment writer.
	struct op_waiting waiting;
	struct op_attributor attributor;
	struct op_attribution scratch;
	uint64_t mapped_at; // The time of the latest mapping.

	// The recorder's.
	struct op_source *source;
	struct op_process_table *processes;
	const struct op_trace *trace;
};

/** The caller then sets the journal, and the attributor's images and settings. */
void op_lane_init(struct op_lane *lane, struct op_source *source,
		  struct op_process_table *processes, const struct op_trace *trace);
void op_lane_release(struct op_lane *lane);

// The steps that its sink takes for a sample. Only the last may be taken beside other lanes.
struct op_error *op_lane_look_up(struct op_lane *lane, const struct op_record *sample,
				 struct op_sample_context *ret);
/** Record it, or keep a copy that waits. */
struct op_error *op_lane_take_sample(struct op_lane *lane, const struct op_sample_context *context);
/** Record it, unless *verdict says otherwise. */
struct op_error *op_lane_try(struct op_lane *lane, const struct op_sample_context *context,
			     bool must_answer, enum op_verdict *verdict);

/** Try the waiting samples again. Those that await an image only if there is news of images. */
struct op_error *op_lane_retry(struct op_lane *lane, bool has_news);
/** Whether a sample taken by `time` still waits. */
bool op_lane_waits(const struct op_lane *lane, uint64_t time);
