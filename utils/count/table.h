// ocount's output, as the original laid it out.
#pragma once

#include "libop/events/plan.h"
#include "utils/count/gauges.h"

struct op_count_layout {
	const struct op_event_specs *specs;
	const struct op_event_setups *setups;
	enum op_count_mode mode;
	const char *command_path;
	bool is_separated; // A row for each CPU or thread.
	bool is_brief, has_intervals;
};

/** This merges the readings that share a row. */
void op_write_counts(const struct op_count_layout *layout, struct op_readings *readings, FILE *out);
