// The unbroken recordings that a profile's segments make up, and what became of their samples.
#pragma once

#include "pp/profile/sessions.h"

/** What one event gave in one recording, whatever was selected. */
struct op_yield {
	struct op_event_time time;
	struct op_amount recorded;
};
OP_DEFINE_VECTOR(op_yields, struct op_yield)

/** One run of a command, or one unbroken time for which sampling was on. */
struct op_stretch {
	uint64_t start, end, step_length; // The longest of its segments' steps.
	uint64_t phase; // A step starts where this, added to the time, gives a multiple of that.
	enum op_scope scope;
	bool is_run;	  // Of a command that it profiled, or that --repeat ran.
	bool is_measured; // It has an event that is selected. Set along with the estimates.
	uint64_t samples; // Recorded, of any event.
	uint64_t tallies[OP_TALLIES];
	struct op_cpu_use cpu_use; // 0 unless the recording has ended, and all of it is selected.
	struct op_load load;
	uint32_t cpu_count;
	struct op_yields yields; // By the profile's events, as they were before any were dropped.
	uint32_t first_piece, piece_count;
};
OP_DEFINE_VECTOR(op_stretches, struct op_stretch)

/** A stretch, or a part of one. */
struct op_piece {
	uint64_t start, end;
	uint32_t stretch;
	uint32_t part; // Of all the time recorded, which is cut into about equal ones.
};
OP_DEFINE_VECTOR(op_pieces, struct op_piece)

struct op_surveyed {
	uint64_t id, place; // Hashes: of the segment's id, and of its session, boot and scope.
	uint64_t start, end, step_length, phase;
	enum op_scope scope;
};
OP_DEFINE_VECTOR(op_survey, struct op_surveyed)

/** A zeroed one is empty. Any samples of the original's have stretch 0 and piece 0. */
struct op_recordings {
	struct op_survey survey;
	struct op_stretches stretches;
	struct op_pieces pieces;
	struct op_id_map stretch_of_segment;
	bool is_range; // The spec's range of time leaves out a part of some segment.
};

void op_recordings_release(struct op_recordings *recordings);

/** Only its selected times count. */
OP_MUST_CHECK bool op_recordings_note(struct op_recordings *recordings,
				      const struct op_session_file *file,
				      const struct op_recording *recording);
/** Join the segments that touch, and cut their time into at most `parts`. */
OP_MUST_CHECK bool op_recordings_settle(struct op_recordings *recordings, bool has_originals,
					size_t events, uint32_t parts);

/** NULL if the segment was not noted. */
struct op_stretch *op_stretch_of(const struct op_recordings *recordings,
				 const struct op_segment *segment);
/** Take in a segment's accounts, once its entries have been read. */
void op_stretch_add(struct op_recordings *recordings, struct op_stretch *stretch,
		    const struct op_segment *segment);
/** The index of the stretch's piece that holds a step which starts at `time`. */
uint32_t op_piece_at(const struct op_recordings *recordings, const struct op_stretch *stretch,
		     uint64_t time);
