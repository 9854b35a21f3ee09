// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch.h"

#include <linux/mm.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

const char *oprofile_arch_cpu_type(void)
{
	return "arm/armv8";
}

bool oprofile_arch_counters_use_nmi(void)
{
	return system_uses_irq_prio_masking();
}

u64 oprofile_arch_raw_event(u64 event, u64 unit_mask)
{
	return event; // Its events have no masks.
}

bool oprofile_arch_had_interrupts_off(struct pt_regs *regs)
{
	return !interrupts_enabled(regs);
}

// For the scheduler's events, the kernel makes up registers with no link. If it is built for size,
// their pc is not in a caller, but a few instructions before the call that brought us here.
static bool is_frame_of(const struct pt_regs *regs, u64 address)
{
	return address - regs->pc <= (regs->regs[30] ? 0 : 8 * AARCH64_INSN_SIZE);
}

// No walk from saved registers is exported, so this one starts here, and drops our own frames.
bool oprofile_arch_kernel_chain(struct pt_regs *regs, u64 *chain, unsigned int *count)
{
	unsigned int most = *count, found = stack_trace_save((unsigned long *)chain, most, 0);

	for (unsigned int first = 0; first < found; first++) {
		if (is_frame_of(regs, chain[first])) {
			*count = found - first;
			memmove(chain, chain + first, *count * sizeof(*chain));
			return found < most;
		}
	}
	chain[0] = regs->pc;
	*count = 1;
	return false;
}

u64 oprofile_arch_link_register(struct pt_regs *regs)
{
	return regs->regs[30];
}

// Even a pseudo-NMI is masked in the entry code.
bool oprofile_arch_has_saved_user(struct pt_regs *regs)
{
	return true;
}

bool oprofile_arch_is_64bit(struct pt_regs *user)
{
	return !compat_user_mode(user);
}

void oprofile_arch_save_registers(struct pt_regs *user, u64 out[OPROFILE_USER_REGISTERS])
{
	memcpy(out, user->regs, sizeof(user->regs));
	out[31] = user->sp;
	out[32] = user->pc;
}

unsigned long oprofile_arch_thread_pointer(struct pt_regs *user)
{
	return read_sysreg(tpidr_el0);
}

// Before Armv8.1 it takes a fault to mark a page as used, and a forked child starts with none
// marked. The page is there all the same. Not from an NMI or from the scheduler, as letting go
// of it might free it.
static bool copy_unmarked_page(void *to, unsigned long from, unsigned long size)
{
	struct page *page;

	if (in_nmi() || (in_task() && irqs_disabled()) || offset_in_page(from) + size > PAGE_SIZE ||
	    !get_user_page_fast_only(from, 0, &page))
		return false;
	memcpy(to, page_address(page) + offset_in_page(from), size);
	put_page(page);
	return true;
}

// Not copy_from_user_nofault(), whose check of the destination takes a lock in some kernels.
unsigned long oprofile_arch_copy_user(void *to, unsigned long from, unsigned long size)
{
	const void __user *source = (const void __user *)from;
	unsigned long left;

	if (!access_ok(source, size))
		return size;
	pagefault_disable();
	left = raw_copy_from_user(to, source, size);
	pagefault_enable();
	return left && copy_unmarked_page(to, from, size) ? 0 : left;
}
