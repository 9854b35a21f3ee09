// Why samples are missing or stacks are cut, in words, and when that is worth a warning.
#pragma once

#include "libdb/model.h"
#include "libutil/notice.h"

struct op_cause {
	const char *what;
	const char *remedy; // NULL where nothing is wrong.
};

struct op_cause op_cause_of_tally(enum op_tally tally);
struct op_cause op_cause_of_cut(enum op_cut cut);

/** Whether the tally counts samples that should have been recorded. */
static inline bool op_tally_is_loss(enum op_tally tally)
{
	return tally <= OP_LOST_DAMAGED;
}

uint64_t op_lost_samples(const uint64_t tallies[OP_TALLIES]);
void op_warn_of_losses(const uint64_t tallies[OP_TALLIES], uint64_t recorded,
		       const struct op_notices *notices);

/** `lacks` has bits of enum op_wait_lack. With none, the cause is all NULL. */
struct op_cause op_cause_of_wait_lack(unsigned int lacks);
void op_warn_of_wait_lacks(unsigned int lacks, const struct op_notices *notices);

/** CPU time that a recording's tasks used, and the part that the timer's samples stand for. */
struct op_coverage {
	uint64_t used, sampled;
	uint64_t uncertainty; // Of `used`.
};

/** `weight` is that of the first event. Gives zeros where the two cannot be compared. */
struct op_coverage op_coverage_of(const struct op_recording *recording, struct op_cpu_use use,
				  uint64_t weight, uint64_t lost);
bool op_coverage_falls_short(const struct op_coverage *coverage);
struct op_cause op_cause_of_shortfall(const uint64_t tallies[OP_TALLIES]);
void op_warn_of_shortfall(const struct op_coverage *coverage, const uint64_t tallies[OP_TALLIES],
			  const struct op_notices *notices);
