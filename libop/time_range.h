// The range that since: and until: name, in the forms of doc/history.md.
#pragma once

#include "libutil/error.h"

struct op_time_bound {
	bool is_given;
	bool is_relative; // It counts back from now, whatever the clock read at the time.
	uint64_t wall;
};

/** From `since`, and up to but without `until`. A zeroed one is all time. */
struct op_time_range {
	struct op_time_bound since, until;
};

/** Either text may be NULL. One that is ambiguous is an error, as is a reversed range. */
struct op_error *op_parse_time_range(const char *since, const char *until, uint64_t now,
				     struct op_time_range *ret);
/** Whether the text has the form of a time. */
bool op_looks_like_time(const char *text);

static inline bool op_time_range_is_given(const struct op_time_range *range)
{
	return range->since.is_given || range->until.is_given;
}
