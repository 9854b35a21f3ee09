// More lanes, for when one thread cannot unwind for every CPU. The recorder's thread puts the
// records in order and deals the samples out by CPU. Then all lanes work through theirs at once, in
// the rings. Nothing that they share changes meanwhile, so they need no lock.
#pragma once

#include "daemon/lane.h"

struct op_crew;

/**
 * It stands before the sink of `first`, and adds lanes as the rate of samples calls for them; or as
 * many as $OPROFILE_THREADS says. Their journals get the options of `first`'s.
 */
struct op_error *op_crew_new(struct op_lane *first, const struct op_journal_options *options,
			     struct op_crew **ret);
void op_crew_free(struct op_crew *crew); // Accepts NULL.
struct op_sink *op_crew_sink(struct op_crew *crew);

// As the journal's, for all lanes.
struct op_error *op_crew_flush(struct op_crew *crew, bool sync);
struct op_error *op_crew_end_segment(struct op_crew *crew, struct op_cpu_use use);
struct op_totals op_crew_totals(const struct op_crew *crew);
