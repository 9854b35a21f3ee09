/* SPDX-License-Identifier: GPL-2.0-or-later */
// The handler that every counter and timer calls, and the buffer that it fills. It runs in an NMI:
// it takes no lock, allocates nothing, and writes only to what its own CPU owns.
#ifndef OPROFILE_CPU_BUFFER_H
#define OPROFILE_CPU_BUFFER_H

#include <linux/irq_work.h>

#include "bell.h"
#include "ring.h"
#include "settings.h"
#include "stats.h"

struct oprofile_cpu_buffer {
	struct oprofile_ring ring;
	const struct oprofile_settings *settings;
	struct oprofile_stats __percpu *stats;
	struct oprofile_bell *bell;
	struct irq_work wake; // Rings the bell, which an NMI may not do.
	bool has_woken;	      // The reader clears it.
};

// Set the settings, the stats and the bell first.
int oprofile_cpu_buffer_allocate(struct oprofile_cpu_buffer *buffer, int cpu);
void oprofile_cpu_buffer_free(struct oprofile_cpu_buffer *buffer);

// From an interrupt or an NMI on the buffer's CPU. `regs` are those that it interrupted, or NULL.
void oprofile_take_sample(struct oprofile_cpu_buffer *buffer, unsigned int counter,
			  struct pt_regs *regs);

#endif
