// Which of a fleet's samples a question is about, as SQL.
#pragma once

#include "libdb/slice.h"
#include "pp/profile/spec.h"
#include "utils/fleet/server.h"

struct op_fleet_filter {
	const struct op_spec *spec;
	struct op_strings hosts, applications; // Patterns; none means all.
};

/** A zeroed one is empty. */
struct op_fleet_selection {
	struct op_period wall; // In whole minutes.
	char *event;
	uint64_t hosts;		     // That sent anything of this event and time.
	struct op_buffer in_time;    // A condition on sent_samples, for its time alone;
	struct op_buffer of_uploads; // and one on uploads, for the entries that bear on it.
};

void op_fleet_selection_release(struct op_fleet_selection *selection);
/** The spec's range, or else the `length` before its end or now. */
struct op_error *op_fleet_range(const struct op_spec *spec, uint64_t length, struct op_period *ret);
/**
 * Ask what the servers have of that time, and warn of what was lost. If `event` is NULL, the spec
 * names it, or there must be only one. That there is nothing is an error.
 */
struct op_error *op_fleet_selection_open(struct op_fleet_selection *selection,
					 struct op_fleet_server *server,
					 const struct op_fleet_filter *filter,
					 struct op_period wall, const char *event,
					 const struct op_notices *notices);
/** Add FROM and WHERE, for the samples of `count` selections of one event. */
void op_sql_from(struct op_buffer *sql, const struct op_fleet_filter *filter,
		 const struct op_fleet_selection *selections, size_t count);
