/* SPDX-License-Identifier: GPL-2.0-or-later */
// The counts under stats/. They start afresh with each run, and outlast it.
#ifndef OPROFILE_STATS_H
#define OPROFILE_STATS_H

#include <linux/percpu.h>

enum oprofile_stat {
	OPROFILE_SAMPLE_RECEIVED,
	OPROFILE_SAMPLE_LOST_OVERFLOW,
	OPROFILE_SAMPLE_INVALID_EIP,
	OPROFILE_SAMPLE_IDLE,
	OPROFILE_BACKTRACE_ABORTED,
	OPROFILE_THROTTLED,
	OPROFILE_UNWATCHED,
	OPROFILE_BUFFER_BYTES,
	OPROFILE_EVENT_LOST_OVERFLOW,
	OPROFILE_COOKIE_LOST_OVERFLOW,
	OPROFILE_SWITCH_LOST_OVERFLOW,
	OPROFILE_STATS,
};

struct oprofile_stats {
	u64 counts[OPROFILE_STATS];
};

// Safe in an NMI.
static inline void oprofile_count(struct oprofile_stats __percpu *stats, enum oprofile_stat stat)
{
	this_cpu_inc(stats->counts[stat]);
}

static inline u64 oprofile_total(struct oprofile_stats __percpu *stats, enum oprofile_stat stat)
{
	u64 total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu_ptr(stats, cpu)->counts[stat]);
	return total;
}

#endif
