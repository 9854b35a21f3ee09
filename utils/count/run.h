// One run of ocount, from its events to its last table.
#pragma once

#include "utils/count/table.h"
#include "utils/supervisor.h"

struct op_count_request {
	struct op_event_specs specs;
	struct op_count_target target;
	const struct op_strings *command; // With any other mode, it sets how long to count.
	char *output_path;
	uint64_t interval, most_intervals; // Each is 0 for none.
	bool is_separated, is_brief, is_verbose;
	const struct op_notices *notices;
};

void op_count_request_release(struct op_count_request *request);
/** *is_usage tells an error in the request from a failure of the counters or the output. */
struct op_error *op_count(struct op_count_request *request, bool *is_usage,
			  struct op_ending *ending);
