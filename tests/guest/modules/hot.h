/* SPDX-License-Identifier: GPL-2.0-or-later */
// A module that burns time in HOT(). Writing milliseconds to a parameter runs it in that context.
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/module.h>

static void HOT(void);

// By a clock that runs with interrupts off too. A step counts for at most `longest`, so that time
// in which the emulator is kept off its CPU, and takes no samples, counts for little.
#define BURN(milliseconds, longest, step)                                                         \
	for (u64 left = (milliseconds)*NSEC_PER_MSEC, took; left; left -= took) {                 \
		took = ktime_get_mono_fast_ns();                                                  \
		step;                                                                             \
		took = min3(ktime_get_mono_fast_ns() - took, left, (u64)(longest)*NSEC_PER_MSEC); \
	}

static __always_inline void count_up(void)
{
	for (int i = 0; i < 100000; i++)
		barrier();
}

static noinline void in_softirq_work(struct tasklet_struct *tasklet)
{
	BURN(5, 1, HOT());
}

static noinline void in_hardirq_work(struct irq_work *work)
{
	BURN(5, 1, HOT());
}

static DECLARE_TASKLET(tasklet, in_softirq_work);
static struct irq_work work = IRQ_WORK_INIT_HARD(in_hardirq_work);

static noinline void run_in_task(void)
{
	HOT();
	cond_resched();
}

static noinline void run_masked(void)
{
	local_irq_disable();
	BURN(20, 1, HOT());
	local_irq_enable();
	cond_resched();
}

static noinline void run_softirq(void)
{
	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
	cond_resched();
}

static noinline void run_hardirq(void)
{
	irq_work_queue(&work);
	irq_work_sync(&work);
	cond_resched();
}

struct context {
	void (*run)(void);
	unsigned int milliseconds; // Of one run.
};

static int start_burning(const char *text, const struct kernel_param *parameter)
{
	const struct context *context = parameter->arg;
	unsigned int milliseconds;
	int err = kstrtouint(text, 10, &milliseconds);

	if (err)
		return err;
	BURN(milliseconds, context->milliseconds, context->run());
	return 0;
}

static const struct kernel_param_ops burning = { .set = start_burning };
static struct context contexts[] = {
	{ run_in_task, 1 }, { run_masked, 20 }, { run_softirq, 5 }, { run_hardirq, 5 }
};
module_param_cb(task, &burning, &contexts[0], 0200);
module_param_cb(masked, &burning, &contexts[1], 0200);
module_param_cb(softirq, &burning, &contexts[2], 0200);
module_param_cb(hardirq, &burning, &contexts[3], 0200);

static unsigned int linger;
module_param(linger, uint, 0600);
MODULE_PARM_DESC(linger, "milliseconds to burn while it loads, and again while it unloads");

static int __init while_loading(void)
{
	BURN(linger, 1, count_up());
	return 0;
}
module_init(while_loading);

static void __exit while_unloading(void)
{
	BURN(linger, 1, count_up());
	tasklet_kill(&tasklet);
}
module_exit(while_unloading);

MODULE_DESCRIPTION("Burns time for oprofile's tests");
MODULE_LICENSE("GPL");
