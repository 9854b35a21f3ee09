// When a profile's samples were recorded: the time that is really covered, and each gap in it.
#pragma once

#include "pp/profile/sessions.h"

/** A place in history. The wall clock alone is not enough, since it may have been set back. */
struct op_moment {
	uint32_t lap;
	uint64_t wall;
};

/** Recorded without a break, by one clock. */
struct op_cover {
	struct op_period time; // Monotonic.
	uint64_t boot, boot_number, wall_offset;
	uint32_t lap;
};
OP_DEFINE_VECTOR(op_covers, struct op_cover)

/** A gap, or a step of the clock. */
struct op_break {
	struct op_moment from;
	const char *text; // A sentence.
};
OP_DEFINE_VECTOR(op_breaks, struct op_break)

/** A zeroed one is empty. */
struct op_history {
	struct op_covers covers; // Once it is settled: in order, and none overlaps.
	struct op_breaks breaks; // Those within the range.
	uint64_t grain;		 // The coarsest of the segments'; or 0.
	bool was_rounded;	 // An end of the range lay within a step of that length.
	struct op_strings strings;
};

void op_history_release(struct op_history *history);
/** After its entries have been read. */
struct op_error *op_history_add(struct op_history *history, const struct op_session_file *file,
				const struct op_segment *segment);
/** After the last segment. */
struct op_error *op_history_settle(struct op_history *history, const struct op_sessions *sessions);

/** The time recorded. What several segments cover counts once. */
uint64_t op_history_duration(const struct op_history *history);
/** Say what time is covered, and unless the report shows them itself, the breaks. */
void op_history_tell(const struct op_history *history, bool with_breaks,
		     const struct op_notices *notices);
/** For a range in which nothing was recorded. */
struct op_error *op_explain_empty_range(const struct op_history *history,
					const struct op_sessions *sessions);

static inline int op_compare_moments(struct op_moment a, struct op_moment b)
{
	return a.lap != b.lap ? OP_COMPARE(a.lap, b.lap) : OP_COMPARE(a.wall, b.wall);
}

/** To the nearest tenth of a second, which is left out if it is 0. */
struct op_date op_nearest_date(uint64_t wall);
