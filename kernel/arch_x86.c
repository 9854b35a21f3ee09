// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch.h"

#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include <asm/unwind.h>

const char *oprofile_arch_cpu_type(void)
{
	u8 vendor = boot_cpu_data.x86_vendor;

	return vendor == X86_VENDOR_AMD || vendor == X86_VENDOR_HYGON ? "x86-64/generic" :
									"i386/arch_perfmon";
}

bool oprofile_arch_counters_use_nmi(void)
{
	return true;
}

u64 oprofile_arch_raw_event(u64 event, u64 unit_mask)
{
	// AMD's event codes have 12 bits.
	return (event & 0xff) | unit_mask << 8 | (event & ~0xffULL) << 24;
}

bool oprofile_arch_had_interrupts_off(struct pt_regs *regs)
{
	return !(regs->flags & X86_EFLAGS_IF);
}

bool oprofile_arch_kernel_chain(struct pt_regs *regs, u64 *chain, unsigned int *count)
{
	struct unwind_state state;
	unsigned int most = *count;
	// A context switch's event makes up its registers: a frame, and the address it returns to.
	bool is_made_up = !(regs->flags & X86_EFLAGS_FIXED);

	chain[0] = regs->ip;
	*count = !is_made_up;
	for (unwind_start(&state, current, is_made_up ? NULL : regs,
			  is_made_up ? (unsigned long *)regs->sp : NULL);
	     *count < most && !unwind_done(&state); unwind_next_frame(&state)) {
		unsigned long caller = unwind_get_return_address(&state);

		if (!caller)
			break;
		chain[(*count)++] = caller;
	}
	*count = max(*count, 1U);
	return *count < most;
}

u64 oprofile_arch_link_register(struct pt_regs *regs)
{
	return 0;
}

// An NMI can land in the entry code, before they are pushed or after they are popped.
bool oprofile_arch_has_saved_user(struct pt_regs *regs)
{
	return regs->sp >= (unsigned long)task_stack_page(current) &&
	       regs->sp <= (unsigned long)task_pt_regs(current);
}

bool oprofile_arch_is_64bit(struct pt_regs *user)
{
	return user_64bit_mode(user);
}

void oprofile_arch_save_registers(struct pt_regs *user, u64 out[OPROFILE_USER_REGISTERS])
{
	const u64 values[OPROFILE_USER_REGISTERS] = {
		user->ax,  user->bx,  user->cx,	 user->dx,  user->si,  user->di,
		user->bp,  user->sp,  user->ip,	 user->r8,  user->r9,  user->r10,
		user->r11, user->r12, user->r13, user->r14, user->r15,
	};

	memcpy(out, values, sizeof(values));
}

unsigned long oprofile_arch_thread_pointer(struct pt_regs *user)
{
	return user_64bit_mode(user) ? current->thread.fsbase : 0;
}

unsigned long oprofile_arch_copy_user(void *to, unsigned long from, unsigned long size)
{
	return copy_from_user_nmi(to, (const void __user *)from, size);
}
