// SPDX-License-Identifier: GPL-2.0-or-later
// Whoever writes to the parameter `hold` keeps its own mmap lock until a signal comes, as a
// process can that faults on a filesystem which hangs.
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

static int hold(const char *value, const struct kernel_param *parameter)
{
	mmap_write_lock(current->mm);
	while (!signal_pending(current))
		schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
	mmap_write_unlock(current->mm);
	return 0;
}

static const struct kernel_param_ops hold_operations = { .set = hold };
module_param_cb(hold, &hold_operations, NULL, 0200);

MODULE_DESCRIPTION("Holds a process's mmap lock");
MODULE_LICENSE("GPL");
