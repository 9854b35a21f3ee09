// The stacks of a thread's recent waits, by their length. A wait that came with no stack gets the
// last one of about its own length. So each stack is weighted by time, and a rare long wait is not
// charged to a frequent short one.
#pragma once

#include "daemon/off_cpu/site.h"

struct op_stand_in {
	struct op_site *site;
	uint64_t seen_at;
	unsigned int length_class;
	enum op_state state;
};
OP_DEFINE_VECTOR(op_stand_ins, struct op_stand_in)

OP_MUST_CHECK bool op_stand_ins_offer(struct op_stand_ins *stand_ins, struct op_site *site,
				      uint64_t length, uint64_t time);
/** NULL if there is none. `states` has a bit for each state that the wait may have had. */
struct op_site *op_stand_ins_find(const struct op_stand_ins *stand_ins, unsigned int states,
				  uint64_t length);
/** Drop those that are stale at `time`. */
void op_stand_ins_expire(struct op_stand_ins *stand_ins, uint64_t time);
