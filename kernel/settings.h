/* SPDX-License-Identifier: GPL-2.0-or-later */
// What the control files of oprofilefs hold. Each is one number.
#ifndef OPROFILE_SETTINGS_H
#define OPROFILE_SETTINGS_H

#include <linux/perf_event.h>

#include "stream.h"

struct oprofile_counter_settings {
	u64 enabled, type, event, count, unit_mask, extra, config1, precise, kernel, user;
};

struct oprofile_settings {
	u64 buffer_size, buffer_watershed; // In words.
	u64 cpu_buffer_size;		   // In samples.
	u64 backtrace_depth, stack_bytes;
	u64 cookie_limit;
	u64 off_cpu;
	bool is_boot; // The first loss is the end of all records.
	struct oprofile_counter_settings counters[OPROFILE_COUNTERS];
};

static inline bool oprofile_takes_stacks(const struct oprofile_settings *settings)
{
	return settings->backtrace_depth || settings->off_cpu;
}

static inline bool oprofile_is_timer(const struct oprofile_counter_settings *counter)
{
	return counter->type == PERF_TYPE_SOFTWARE && counter->event == PERF_COUNT_SW_CPU_CLOCK;
}

// The kernel counts it in its own code. Such a counter cannot be made while CPUs are held still.
static inline bool oprofile_is_software(const struct oprofile_counter_settings *counter)
{
	return counter->type == PERF_TYPE_SOFTWARE && !oprofile_is_timer(counter);
}

#endif
