// The queries, and their answers as text.
#pragma once

#include "utils/fleet/selection.h"

struct op_fleet_question {
	struct op_fleet_server *server;
	const struct op_fleet_filter *filter;
	const char *function; // For op_fleet_hosts().
	uint64_t limit;	      // Of rows in a table.
	uint64_t against;     // For op_fleet_change(): how much earlier the other range is.
	const struct op_notices *notices;
	FILE *out;
};

/** The hottest functions. */
struct op_error *op_fleet_top(const struct op_fleet_question *question);
/** One function, by host. */
struct op_error *op_fleet_hosts(const struct op_fleet_question *question);
/** The functions that changed most. */
struct op_error *op_fleet_change(const struct op_fleet_question *question);
/** Folded stacks. */
struct op_error *op_fleet_folded(const struct op_fleet_question *question);
