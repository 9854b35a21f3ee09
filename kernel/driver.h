/* SPDX-License-Identifier: GPL-2.0-or-later */
// The driver's state, and how runs and their reader come and go.
#ifndef OPROFILE_DRIVER_H
#define OPROFILE_DRIVER_H

#include "run.h"

#define OPROFILE_DEFAULT_COUNT 500000

struct oprofile_driver {
	struct mutex lock; // For the members down to the blank line.
	struct oprofile_settings settings;
	struct oprofile_run *run;		    // May be NULL.
	const struct oprofile_nmi_timer *nmi_timer; // May be NULL.
	pid_t reader;				    // 0 if there is none.
	bool is_enabled;
	bool holds_boot; // The run is the one that the module's parameters began.

	struct oprofile_stats __percpu *stats;
	struct oprofile_cookies cookies;
	struct oprofile_bell bell;
	struct delayed_work boot_end;
	bool has_counters;
	int hotplug_state;
	struct file_system_type filesystem;
};

int oprofile_driver_init(struct oprofile_driver *driver);
void oprofile_driver_release(struct oprofile_driver *driver);

// The rest need the lock.

// Whether a run is under way, though it be paused.
static inline bool oprofile_driver_is_busy(const struct oprofile_driver *driver)
{
	return driver->run && !driver->run->has_ended;
}

// Start a run with these settings, in place of one that has ended.
int oprofile_driver_start(struct oprofile_driver *driver, struct oprofile_settings *settings);
// Start a run, in place of one that has ended; or resume a paused one.
int oprofile_driver_enable(struct oprofile_driver *driver);
// With a reader, this pauses the run. With none, or if it is a boot's, it ends it.
void oprofile_driver_disable(struct oprofile_driver *driver);
// Stop sampling, and free all.
void oprofile_driver_drop_run(struct oprofile_driver *driver);

#endif
