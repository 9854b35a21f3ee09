// Charges one thread's time to sites. A wait that came with no stack gets that of a recent or
// coming wait of about its own length. So stacks are weighted by time, and a rare long wait is not
// charged to a frequent short one.
#pragma once

#include "daemon/off_cpu/site.h"

/** Time in one state, or the part of a wait that has not been charged yet. */
struct op_spell {
	uint64_t from, to;
	uint64_t woken_at; // It is runnable from then on. 0 if it was not woken.
	uint64_t length;   // Of the whole wait, until it was woken.
	uint32_t cpu;
	enum op_state state;
	bool may_be_io;
};
OP_DEFINE_VECTOR(op_spells, struct op_spell)

struct op_stand_in {
	struct op_site *site;
	uint64_t seen_at;
	unsigned int length_class;
	enum op_state state;
};
OP_DEFINE_VECTOR(op_stand_ins, struct op_stand_in)

/** Zero it, and set the first two. It takes the reference to the task. */
struct op_timesheet {
	struct op_sites *sites;
	struct op_task *task;

	struct op_site *stackless; // Made when first needed.
	struct op_stand_ins stand_ins;
	struct op_spells orphans; // Waits for which a stand-in may yet come, oldest first.
};

void op_timesheet_release(struct op_timesheet *sheet);
/** With no site, it is charged as having no stack. */
struct op_error *op_timesheet_charge(struct op_timesheet *sheet, struct op_site *site,
				     const struct op_spell *spell);
/** Charge a wait that has no stack of its own to a stand-in, now or later. */
struct op_error *op_timesheet_weigh(struct op_timesheet *sheet, const struct op_spell *spell);
/** Let the site of a wait that has just ended stand in for others. */
struct op_error *op_timesheet_offer(struct op_timesheet *sheet, struct op_site *site,
				    const struct op_spell *spell);
/** Drop the stand-ins that are stale at `time`, and give up on the orphans that are, or on all. */
struct op_error *op_timesheet_age(struct op_timesheet *sheet, uint64_t time, bool gives_up);
/** Go on for the same thread as another task. */
struct op_error *op_timesheet_rename(struct op_timesheet *sheet, struct op_task *task);
