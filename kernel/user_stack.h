/* SPDX-License-Identifier: GPL-2.0-or-later */
// Copies the part of the current thread's user stack that is in use. Safe in an NMI.
#ifndef OPROFILE_USER_STACK_H
#define OPROFILE_USER_STACK_H

#include <linux/ptrace.h>

struct oprofile_stack_span {
	unsigned long start;
	u32 size;
	bool has_known_top;
	bool is_cut; // At the limit, short of the top.
};

struct oprofile_stack_span oprofile_stack_measure(struct pt_regs *user, u32 limit);
// Shortens the span to what was there. `out` has room for its size, rounded up to 8.
void oprofile_stack_copy(struct oprofile_stack_span *span, u8 *out);
// The program counter, then the return addresses along the frame pointers. Gives their number.
unsigned int oprofile_stack_chain(struct pt_regs *user, u64 *chain, unsigned int most);

#endif
