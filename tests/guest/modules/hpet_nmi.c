// SPDX-License-Identifier: GPL-2.0-or-later
// Gives the driver true NMIs in a QEMU guest, which has no counters: the HPET's third timer sends
// them as messages to every CPU. Only for tests: it bypasses the kernel's driver of the device, and
// claims every NMI.
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/io.h>

#include <asm/nmi.h>

#include "nmi_timer.h"

#define HPET_ADDRESS 0xfed00000
#define TICK_FEMTOSECONDS 0x004
#define MAIN_COUNTER 0x0f0
#define TIMER_CONFIG 0x140
#define TIMER_COMPARATOR 0x148
#define MESSAGE_DATA 0x150
#define MESSAGE_ADDRESS 0x154

#define DELIVER_AS_NMI 0x400
#define TO_ALL_CPUS 0xfeeff000
#define TO_FIRST_CPU 0xfee00000
// By message, 32 bits, periodic, the next write sets the value, and enabled.
#define RUN_PERIODIC 0x414c

static void __iomem *hpet;
static struct oprofile_sampler *borrower;
static int hotplug_state;
static unsigned int last_started;

// A CPU that starts has no handlers at first, and an NMI would crash the machine. It is spared
// until it is marked online, which is before the driver hears of it.
static int before_cpu_starts(unsigned int cpu)
{
	WRITE_ONCE(last_started, cpu);
	synchronize_rcu(); // For a handler that saw the CPU before this one online.
	writel(TO_FIRST_CPU, hpet + MESSAGE_ADDRESS);
	return 0;
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct oprofile_sampler *sampler = READ_ONCE(borrower);

	if (cpu_online(READ_ONCE(last_started)) && readl(hpet + MESSAGE_ADDRESS) != TO_ALL_CPUS)
		writel(TO_ALL_CPUS, hpet + MESSAGE_ADDRESS);
	if (sampler)
		oprofile_nmi_tick(sampler, regs);
	return NMI_HANDLED;
}

static int start(struct oprofile_sampler *sampler, u64 period)
{
	u32 ticks = period * 1000000 / readl(hpet + TICK_FEMTOSECONDS);

	WRITE_ONCE(borrower, sampler);
	writel(RUN_PERIODIC, hpet + TIMER_CONFIG);
	writel(readl(hpet + MAIN_COUNTER) + 10 * ticks, hpet + TIMER_COMPARATOR);
	writel(ticks, hpet + TIMER_COMPARATOR);
	return 0;
}

static void stop(void)
{
	writel(0, hpet + TIMER_CONFIG);
	WRITE_ONCE(borrower, NULL);
	synchronize_rcu();
}

static const struct oprofile_nmi_timer timer = { THIS_MODULE, start, stop };

static void release(void)
{
	msleep(100); // NMIs that are under way must still be claimed.
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls(hotplug_state);
	iounmap(hpet);
}

static int __init hpet_nmi_init(void)
{
	int err;

	hpet = ioremap(HPET_ADDRESS, PAGE_SIZE);
	if (!hpet)
		return -ENOMEM;
	err = register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
	if (err) {
		iounmap(hpet);
		return err;
	}
	writel(DELIVER_AS_NMI, hpet + MESSAGE_DATA);
	writel(TO_ALL_CPUS, hpet + MESSAGE_ADDRESS);
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, KBUILD_MODNAME ":prepare",
						  before_cpu_starts, NULL);
	err = hotplug_state < 0 ? hotplug_state : oprofile_lend_nmi_timer(&timer);
	if (err)
		release();
	return err;
}
module_init(hpet_nmi_init);

static void __exit hpet_nmi_exit(void)
{
	oprofile_lend_nmi_timer(NULL);
	release();
}
module_exit(hpet_nmi_exit);

MODULE_DESCRIPTION("NMIs from QEMU's HPET, for oprofile's tests");
MODULE_LICENSE("GPL");
