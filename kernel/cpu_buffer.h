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

// Once one record of a switch is dropped, all CPUs drop theirs until the reader has heard of it.
struct oprofile_gap {
	atomic64_t since; // 0 if there is none.
};

static inline void oprofile_gap_open(struct oprofile_gap *gap, u64 time)
{
	if (!atomic64_read(&gap->since))
		atomic64_cmpxchg(&gap->since, 0, time);
}

struct oprofile_cpu_buffer {
	bool is_allocated;
	struct oprofile_ring ring;
	const struct oprofile_settings *settings;
	struct oprofile_stats __percpu *stats;
	struct oprofile_bell *bell;
	struct oprofile_gap *gap;
	struct irq_work wake; // Rings the bell, which an NMI may not do.
	bool has_woken;	      // The reader clears it.
};

struct oprofile_caller {
	unsigned long address;
	unsigned int skipped; // So many frames from there on are left out too.
};

// Set the settings, the stats, the bell and the gap first.
int oprofile_cpu_buffer_allocate(struct oprofile_cpu_buffer *buffer, int cpu);
void oprofile_cpu_buffer_free(struct oprofile_cpu_buffer *buffer);

// From an interrupt or an NMI on the buffer's CPU. `regs` are those that it interrupted, or NULL.
void oprofile_take_sample(struct oprofile_cpu_buffer *buffer, unsigned int counter,
			  struct pt_regs *regs);

// These two are for the scheduler, with interrupts off. The current thread leaves its CPU, in the
// state that `flags` give. Its stack is recorded from the frame that `caller` returns to.
void oprofile_take_switch_out(struct oprofile_cpu_buffer *buffer, u64 time, u16 flags,
			      struct oprofile_caller caller);
void oprofile_take_thread(struct oprofile_cpu_buffer *buffer, u64 time,
			  enum oprofile_record_type type, const struct task_struct *task);

#endif
