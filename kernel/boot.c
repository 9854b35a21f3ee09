// SPDX-License-Identifier: GPL-2.0-or-later
#include "boot.h"

#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#define LEAST_RING SZ_256K
#define MOST_RING SZ_1G
// Of the default.
#define SHARE_OF_MEMORY 8
#define MOST_IN_ALL SZ_512M
#define MOST_FOR_EACH_CPU SZ_64M

// The kernel sets these once, before the module starts.
static bool boot;
module_param(boot, bool, 0444);
MODULE_PARM_DESC(boot, "Sample from now on, with stacks and waits, until the daemon collects it");

static unsigned int boot_seconds = 300;
module_param(boot_seconds, uint, 0444);
MODULE_PARM_DESC(boot_seconds, "End after so many seconds; 0 for never (300)");

static unsigned int boot_period = NSEC_PER_MSEC;
module_param(boot_period, uint, 0444);
MODULE_PARM_DESC(boot_period, "Nanoseconds between samples, from 10000 (1000000)");

static char *boot_buffer;
module_param(boot_buffer, charp, 0444);
MODULE_PARM_DESC(boot_buffer, "Each CPU's buffer, from 256K to 1G (by the memory, up to 64M)");

// 0 if the parameter is wrong.
static u64 ring_bytes(void)
{
	u64 in_all = min_t(u64, totalram_pages() * PAGE_SIZE / SHARE_OF_MEMORY, MOST_IN_ALL), size;
	char *unit;

	if (!boot_buffer)
		return clamp_t(u64, in_all / num_online_cpus(), LEAST_RING, MOST_FOR_EACH_CPU);
	size = memparse(boot_buffer, &unit);
	if (*unit && strcasecmp(unit, "B") && strcasecmp(unit, "iB"))
		return 0;
	return size >= LEAST_RING && size <= MOST_RING ? size : 0;
}

static void end_boot(struct work_struct *work)
{
	struct oprofile_driver *driver = container_of(work, typeof(*driver), boot_end.work);

	mutex_lock(&driver->lock);
	if (driver->holds_boot)
		oprofile_driver_disable(driver);
	mutex_unlock(&driver->lock);
}

// With settings of its own, so that the next run does not inherit them.
static int start_boot(struct oprofile_driver *driver, u64 ring_size)
{
	struct oprofile_settings *settings =
		kmemdup(&driver->settings, sizeof(*settings), GFP_KERNEL);
	int err;

	if (!settings)
		return -ENOMEM;
	settings->is_boot = true;
	settings->off_cpu = 1;
	settings->backtrace_depth = U32_MAX;
	settings->cpu_buffer_size = ring_size / OPROFILE_STACK_SAMPLE_BYTES;
	settings->buffer_size = max_t(u64, settings->buffer_size, ring_size / sizeof(u64));
	settings->counters[0].enabled = 1;
	settings->counters[0].type = PERF_TYPE_SOFTWARE;
	settings->counters[0].count = boot_period;
	mutex_lock(&driver->lock);
	err = oprofile_driver_start(driver, settings);
	mutex_unlock(&driver->lock);
	kfree(settings);
	return err;
}

int oprofile_boot_init(struct oprofile_driver *driver)
{
	u64 ring_size = ring_bytes();
	int err;

	INIT_DELAYED_WORK(&driver->boot_end, end_boot);
	if (!boot)
		return 0;
	if (!ring_size) {
		pr_err("boot_buffer is \"%s\"; give a size from 256K to 1G\n", boot_buffer);
		return -EINVAL;
	}
	if (boot_period < OPROFILE_LEAST_TIMER_PERIOD) {
		pr_err("boot_period is %u; give at least 10000 nanoseconds\n", boot_period);
		return -EINVAL;
	}
	err = start_boot(driver, ring_size);
	if (err) {
		pr_err("cannot sample the boot: error %d%s\n", err,
		       err == -ENOMEM ? "; give a smaller boot_buffer" : "");
		return err;
	}
	pr_info(OPROFILE_BOOT_MESSAGE ", into %llu KB for each CPU\n", ring_size / SZ_1K);
	if (boot_seconds)
		queue_delayed_work(system_unbound_wq, &driver->boot_end,
				   (unsigned long)boot_seconds * HZ);
	return 0;
}

void oprofile_boot_release(struct oprofile_driver *driver)
{
	cancel_delayed_work_sync(&driver->boot_end);
}
