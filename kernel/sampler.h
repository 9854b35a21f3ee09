/* SPDX-License-Identifier: GPL-2.0-or-later */
// Runs the counters on every CPU, also on those that come and go.
#ifndef OPROFILE_SAMPLER_H
#define OPROFILE_SAMPLER_H

#include <linux/workqueue.h>

#include "counter.h"
#include "nmi_timer.h"
#include "switches.h"

struct oprofile_cpu {
	struct oprofile_cpu_buffer buffer; // Allocated when the CPU first samples.
	struct oprofile_counter counters[OPROFILE_COUNTERS];
	struct oprofile_pacer pacer;
	atomic_t needs_software; // It has come online since its software counters were made.
};

struct oprofile_sampler {
	const struct oprofile_settings *settings;
	const struct oprofile_nmi_timer *nmi_timer;
	unsigned int lent_counter; // OPROFILE_COUNTERS if there is none.
	struct oprofile_cpu __percpu *cpus;
	struct oprofile_switches switches;
	struct mutex lock; // For the counters, between hotplug and the reader.
	// For the software counters. Its holder waits for hotplug to end, so hotplug never takes
	// it.
	struct mutex software_lock;
	struct work_struct software_work;
	int software_error;
	struct hlist_node hotplug_node;
	int hotplug_state;
	bool is_on;
};

// Gives the state that samplers need, for cpuhp_remove_multi_state(); or an error.
int oprofile_sampler_setup_hotplug(void);

// Set its settings, hotplug state and NMI timer first. It may be released even if this fails.
int oprofile_sampler_init(struct oprofile_sampler *sampler, struct oprofile_stats __percpu *stats,
			  struct oprofile_bell *bell);
void oprofile_sampler_release(struct oprofile_sampler *sampler);
int oprofile_sampler_start(struct oprofile_sampler *sampler);
void oprofile_sampler_stop(struct oprofile_sampler *sampler);

void oprofile_sampler_read_times(struct oprofile_sampler *sampler,
				 struct oprofile_counter_time times[OPROFILE_COUNTERS]);

#endif
