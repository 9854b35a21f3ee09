/* SPDX-License-Identifier: GPL-2.0-or-later */
// One event on one CPU: a counter of the kernel's counter API, or a timer of our own.
#ifndef OPROFILE_COUNTER_H
#define OPROFILE_COUNTER_H

#include <linux/hrtimer.h>

#include "cpu_buffer.h"

#define OPROFILE_LEAST_TIMER_PERIOD (10 * NSEC_PER_USEC)

// A number below `limit`, by chance. Safe anywhere, unlike the kernel's own generators.
static inline u64 oprofile_draw(u64 *dice, u64 limit)
{
	*dice = *dice * 6364136223846793005ULL + 1442695040888963407ULL;
	return (*dice >> 16) % limit;
}

struct oprofile_counter {
	struct oprofile_cpu_buffer *buffer;
	unsigned int index;
	bool is_running;
	struct perf_event *event; // NULL for a timer.
	struct hrtimer timer;
	u64 started_at;
	u64 dither;
	unsigned int slow_ticks;	   // In a row.
	struct oprofile_counter_time past; // Up to its last stop.
};

bool oprofile_has_hardware_counters(void);
// Whether the settings make sense together. The hardware may still refuse them.
bool oprofile_counter_is_valid(const struct oprofile_counter_settings *settings);

// Set the buffer and the index first. A timer starts on its own CPU, or `is_lent` its ticks.
int oprofile_counter_start(struct oprofile_counter *counter, int cpu, bool is_lent);
void oprofile_counter_stop(struct oprofile_counter *counter);
void oprofile_counter_add_time(const struct oprofile_counter *counter,
			       struct oprofile_counter_time *sum);

#endif
