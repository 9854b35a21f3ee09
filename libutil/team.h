// Threads that do one piece of work side by side, while their caller takes part and then waits.
#pragma once

#include "libutil/vector.h"

struct op_team_member;
OP_DEFINE_VECTOR(op_team_members, struct op_team_member *)

/** A zeroed one is the calling thread alone. */
struct op_team {
	struct op_team_members members;
};

/** Start one more thread, which takes no signals. False if that cannot be done. */
OP_MUST_CHECK bool op_team_grow(struct op_team *team);
void op_team_release(struct op_team *team);
/** Call `work` with each index from 0, which is the caller's, to the number of members. */
void op_team_run(const struct op_team *team, void (*work)(void *context, size_t index),
		 void *context);
