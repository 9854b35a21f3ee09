// SPDX-License-Identifier: GPL-2.0-or-later
// The module's entry points.
#include "boot.h"
#include "fs.h"

#if !IS_ENABLED(CONFIG_PERF_EVENTS) || !IS_ENABLED(CONFIG_KRETPROBES) ||   \
	!IS_ENABLED(CONFIG_TRACEPOINTS) || !IS_ENABLED(CONFIG_KALLSYMS) || \
	!IS_ENABLED(CONFIG_SYSFS)
#error "oprofile needs a kernel with PERF_EVENTS, KPROBES, TRACEPOINTS, KALLSYMS and SYSFS."
#endif
#if IS_ENABLED(CONFIG_PREEMPT_RT)
#error "oprofile does not support PREEMPT_RT: its hooks allocate in atomic context."
#endif

// The kernel gives these entry points no context. All other code is handed its state.
static struct oprofile_driver driver;

int oprofile_lend_nmi_timer(const struct oprofile_nmi_timer *timer)
{
	bool is_refused;

	mutex_lock(&driver.lock);
	is_refused = timer && (driver.nmi_timer || oprofile_driver_is_busy(&driver));
	if (!is_refused)
		WRITE_ONCE(driver.nmi_timer, timer);
	mutex_unlock(&driver.lock);
	return is_refused ? -EBUSY : 0;
}
EXPORT_SYMBOL_GPL(oprofile_lend_nmi_timer);

static int __init oprofile_init(void)
{
	int err = oprofile_driver_init(&driver);

	if (err)
		return err;
	err = oprofile_boot_init(&driver);
	err = err ? err : oprofilefs_register(&driver);
	if (err) {
		oprofile_boot_release(&driver);
		oprofile_driver_release(&driver);
	}
	return err;
}
module_init(oprofile_init);

static void __exit oprofile_exit(void)
{
	oprofilefs_unregister(&driver);
	oprofile_boot_release(&driver);
	oprofile_driver_release(&driver);
}
module_exit(oprofile_exit);

MODULE_DESCRIPTION("OProfile's sampling driver");
MODULE_LICENSE("GPL");
MODULE_INFO(stream_version, __stringify(OPROFILE_STREAM_VERSION));
