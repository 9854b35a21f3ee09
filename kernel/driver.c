// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver.h"

#include <linux/cpuhotplug.h>
#include <linux/sizes.h>

static void set_defaults(struct oprofile_settings *settings, bool has_counters)
{
	settings->buffer_size = SZ_8M / sizeof(u64);
	settings->buffer_watershed = settings->buffer_size / 4;
	settings->cpu_buffer_size = 8192;
	settings->stack_bytes = OPROFILE_DEFAULT_STACK_BYTES;
	settings->cookie_limit = SZ_128K;
	// The original's event numbers were the CPU's own.
	for (unsigned int i = 0; i < OPROFILE_COUNTERS; i++)
		settings->counters[i] = (struct oprofile_counter_settings){
			.type = has_counters ? PERF_TYPE_RAW : PERF_TYPE_SOFTWARE,
			.count = OPROFILE_DEFAULT_COUNT,
			.kernel = 1,
			.user = 1,
		};
}

int oprofile_driver_init(struct oprofile_driver *driver)
{
	mutex_init(&driver->lock);
	init_waitqueue_head(&driver->bell.sleepers);
	driver->has_counters = oprofile_has_hardware_counters();
	set_defaults(&driver->settings, driver->has_counters);
	driver->stats = alloc_percpu(struct oprofile_stats);
	if (!driver->stats)
		return -ENOMEM;
	oprofile_cookies_init(&driver->cookies, driver->stats);
	driver->hotplug_state = oprofile_sampler_setup_hotplug();
	if (driver->hotplug_state >= 0)
		return 0;
	free_percpu(driver->stats);
	return driver->hotplug_state;
}

void oprofile_driver_release(struct oprofile_driver *driver)
{
	oprofile_driver_drop_run(driver);
	cpuhp_remove_multi_state(driver->hotplug_state);
	free_percpu(driver->stats);
}

int oprofile_driver_start(struct oprofile_driver *driver, struct oprofile_settings *settings)
{
	struct oprofile_run *run;

	// A reader that is in the middle of a record would get the new stream's bytes as its rest.
	if (driver->run && oprofile_reader_is_in_pass(&driver->run->reader))
		return -EBUSY;
	oprofile_driver_drop_run(driver);
	run = oprofile_run_start(driver, settings);
	if (IS_ERR(run))
		return PTR_ERR(run);
	driver->run = run;
	WRITE_ONCE(driver->is_enabled, true);
	WRITE_ONCE(driver->holds_boot, settings->is_boot);
	oprofile_bell_ring(&driver->bell);
	return 0;
}

int oprofile_driver_enable(struct oprofile_driver *driver)
{
	int err = oprofile_driver_is_busy(driver) ?
			  oprofile_sampler_start(&driver->run->sampler) :
			  oprofile_driver_start(driver, &driver->settings);

	WRITE_ONCE(driver->is_enabled, !err);
	return err;
}

void oprofile_driver_disable(struct oprofile_driver *driver)
{
	if (!oprofile_driver_is_busy(driver))
		return;
	if (driver->reader && !driver->holds_boot)
		oprofile_sampler_stop(&driver->run->sampler);
	else
		oprofile_run_end(driver->run);
	WRITE_ONCE(driver->is_enabled, false);
	oprofile_bell_ring(&driver->bell);
}

void oprofile_driver_drop_run(struct oprofile_driver *driver)
{
	oprofile_run_free(driver->run);
	driver->run = NULL;
	WRITE_ONCE(driver->holds_boot, false);
	WRITE_ONCE(driver->is_enabled, false);
}
