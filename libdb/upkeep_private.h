// What the two halves of a pass of upkeep share.
#pragma once

#include "libdb/upkeep.h"

struct op_upkeep_survey {
	int session;
	struct op_segment_index index;
	struct op_u64s ages; // For each segment: the time since its end.
};

/** Drop what is beyond the limits. If that was any segment, the survey is out of date. */
struct op_error *op_trim_session(struct op_upkeep *upkeep, struct op_upkeep_survey *survey,
				 bool *has_dropped);
