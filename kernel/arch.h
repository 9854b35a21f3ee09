/* SPDX-License-Identifier: GPL-2.0-or-later */
// What differs between architectures. All of it is safe in an NMI.
#ifndef OPROFILE_ARCH_H
#define OPROFILE_ARCH_H

#include <linux/ptrace.h>

#if defined(CONFIG_X86_64)
#define OPROFILE_USER_REGISTERS 17
#elif defined(CONFIG_ARM64)
#define OPROFILE_USER_REGISTERS 33
#else
#error "oprofile supports x86-64 and arm64."
#endif

// The original's name for this kind of CPU, where it has counters.
const char *oprofile_arch_cpu_type(void);
bool oprofile_arch_counters_use_nmi(void);
u64 oprofile_arch_raw_event(u64 event, u64 unit_mask);

bool oprofile_arch_had_interrupts_off(struct pt_regs *regs);
// The interrupted address and its callers. *count is the room, and then their number. False if cut.
bool oprofile_arch_kernel_chain(struct pt_regs *regs, u64 *chain, unsigned int *count);
u64 oprofile_arch_link_register(struct pt_regs *regs);
// Whether the kernel code that `regs` interrupted has the user's registers saved.
bool oprofile_arch_has_saved_user(struct pt_regs *regs);

bool oprofile_arch_is_64bit(struct pt_regs *user);
void oprofile_arch_save_registers(struct pt_regs *user, u64 out[OPROFILE_USER_REGISTERS]);
unsigned long oprofile_arch_thread_pointer(struct pt_regs *user);
// Never faults a page in. Gives the number of bytes that it could not copy.
unsigned long oprofile_arch_copy_user(void *to, unsigned long from, unsigned long size);

#endif
