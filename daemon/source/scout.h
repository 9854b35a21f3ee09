// Reads another user's process on another thread, and waits for that only while it gets on. With
// FUSE, a process can make a copy of its stack hang, or hold a lock that its files in /proc need.
// It also decides how long those are.
#pragma once

#include "libutil/jobs.h"
#include "libutil/map.h"
#include "libutil/user_share.h"

/** A reading at a price of N may take one Nth of our time, once the user's credit is spent. */
enum op_price {
	OP_PRICE_OF_ROUTINE = 2,
	OP_PRICE_ON_DEMAND = 20, // For what a user can have us do at will.
};

/** Embed this in the errand's own struct. */
struct op_errand {
	/** It may outlive the scout, so it touches only what the errand owns. */
	void (*run)(struct op_errand *errand);
	void (*free)(struct op_errand *errand);
	uint32_t pid, uid;
	enum op_price price;
};

/** A zeroed one is ready. It starts a thread only when it needs one. */
struct op_scout {
	struct op_jobs *jobs;
	struct op_id_map stuck_pids;
	uint64_t spent; // The time that all finished errands took, on whichever thread.
	struct op_scout_account {
		uint64_t paid_until;
		unsigned int stuck;
	} accounts[OP_USER_SHARES];
};

void op_scout_release(struct op_scout *scout);
/** False while an errand to the process hangs, or its user has had too much of our time. */
bool op_scout_is_willing(struct op_scout *scout, uint32_t pid, uint32_t uid);
/**
 * Run *errand; for root's processes and our own, on this thread. If it is refused or given up, or
 * on failure, the scout takes it and leaves NULL.
 */
struct op_error *op_scout_send(struct op_scout *scout, struct op_errand **errand);
