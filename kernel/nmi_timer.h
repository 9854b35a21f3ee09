/* SPDX-License-Identifier: GPL-2.0-or-later */
// Lets another module supply the timer's ticks, from a device that raises NMIs.
#ifndef OPROFILE_NMI_TIMER_H
#define OPROFILE_NMI_TIMER_H

#include <linux/module.h>

struct oprofile_sampler;
struct pt_regs;

struct oprofile_nmi_timer {
	struct module *owner;
	// Call oprofile_nmi_tick() on every CPU, each `period` nanoseconds.
	int (*start)(struct oprofile_sampler *sampler, u64 period);
	// When this returns, no tick is under way.
	void (*stop)(void);
};

// It stands in for the first timer event of later runs. NULL takes it back. May give -EBUSY.
int oprofile_lend_nmi_timer(const struct oprofile_nmi_timer *timer);
void oprofile_nmi_tick(struct oprofile_sampler *sampler, struct pt_regs *regs);

#endif
