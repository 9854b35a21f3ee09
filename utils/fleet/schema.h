// The tables, and the rule by which each sample counts once. doc/fleet.md explains both.
#pragma once

#include "libutil/buffer.h"
#include "libutil/text.h"

// What a sender fills. The rest of a row follows from these.
#define OP_SENT_COLUMNS                                                                         \
	"upload, time_ms, host, application, pid, tid, comm, uid, cgroup, event, unit, state, " \
	"stack, count, weight"

/** The statements that make it on one server. They change nothing that is already there. */
struct op_error *op_fleet_schema(const char *database, const char *cluster, struct op_strings *ret);
/** A condition on sent_samples: that a row counts. Only uploads that meet `among` are looked at. */
void op_sql_row_counts(struct op_buffer *sql, const char *uploads_table, const char *among);
