/* SPDX-License-Identifier: GPL-2.0-or-later */
// Records when threads leave a CPU, are woken, and come back. The hooks run with a run queue's lock
// held, so like an NMI they take no lock, allocate nothing and wake nobody.
#ifndef OPROFILE_SWITCHES_H
#define OPROFILE_SWITCHES_H

#include "cpu_buffer.h"

#define OPROFILE_PACE_BITS 6

// How often some threads have lately left one CPU.
struct oprofile_pace {
	u32 window;
	u16 in_this, in_last;
};

struct oprofile_pacer {
	struct oprofile_pace paces[1 << OPROFILE_PACE_BITS]; // By a hash of the thread's id.
	u64 dice;
};

// A zeroed one is detached.
struct oprofile_switches {
	struct tracepoint *on_switch, *on_wake_up;
	bool is_on; // The two come and go apart, and their records must not.
	struct oprofile_gap gap;
};

struct oprofile_sampler;

int oprofile_switches_attach(struct oprofile_sampler *sampler);
// When this returns, no hook is running, and the reader will hear of a gap.
void oprofile_switches_detach(struct oprofile_sampler *sampler);

#endif
