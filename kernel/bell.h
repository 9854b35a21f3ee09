/* SPDX-License-Identifier: GPL-2.0-or-later */
// Wakes the reader.
#ifndef OPROFILE_BELL_H
#define OPROFILE_BELL_H

#include <linux/sched.h>
#include <linux/wait.h>

struct oprofile_bell {
	wait_queue_head_t sleepers;
	bool has_rung;
};

// Not from an NMI.
static inline void oprofile_bell_ring(struct oprofile_bell *bell)
{
	WRITE_ONCE(bell->has_rung, true);
	wake_up_interruptible(&bell->sleepers);
}

#endif
