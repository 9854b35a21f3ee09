// Follows each thread on and off its CPU, and charges all of its time to a state and a site.
#pragma once

#include "daemon/off_cpu/site.h"

struct op_thread_account;
OP_DEFINE_MAP(op_account_map, uint64_t, struct op_thread_account *, op_hash_u64, op_equal_u64)

/** Zero it, and set the first two. */
struct op_ledger {
	struct op_sites *sites;
	bool follows_command; // None of its threads is older than the recording.

	struct op_account_map accounts; // By tid.
	uint64_t now;			// The time that the records have reached.
	bool is_in_gap;			// Records are being lost.
};

/** A thread whose state or stack only a look at it can tell. */
struct op_unseen_wait {
	uint64_t since;
	uint32_t pid, tid;
	bool lacks_state;
};
OP_DEFINE_VECTOR(op_unseen_waits, struct op_unseen_wait)

void op_ledger_release(struct op_ledger *ledger);
/** Take any record, once the process table has. */
struct op_error *op_ledger_take(struct op_ledger *ledger, const struct op_record *record);
/** Charge what is still open, up to now. Unless `must`, a wait may be left for its stack to come.
 */
struct op_error *op_ledger_catch_up(struct op_ledger *ledger, bool must);

/** Oldest first. */
OP_MUST_CHECK bool op_ledger_list_unseen(const struct op_ledger *ledger,
					 struct op_unseen_waits *ret);
/** Do not list this wait again. */
void op_ledger_note_look(struct op_ledger *ledger, uint32_t tid);
