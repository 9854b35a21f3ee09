// SPDX-License-Identifier: GPL-2.0-or-later
#include "user_stack.h"

#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "arch.h"
#include "stream.h"

// An address further above the stack pointer than this is of some other stack.
#define LARGEST_STACK SZ_64M
// The entry code pops its arguments from there.
#define ABOVE_START_STACK 64

struct oprofile_stack_span oprofile_stack_measure(struct pt_regs *user, u32 limit)
{
	unsigned long sp = user_stack_pointer(user);
	// Mappings cannot be looked up from here. But the main stack's start is on record, and
	// glibc and musl put a thread's own storage right above its stack.
	unsigned long used = min(current->mm->start_stack + ABOVE_START_STACK - sp - 1,
				 oprofile_arch_thread_pointer(user) - sp - 1);

	return (struct oprofile_stack_span){ .start = sp,
					     .size = used < limit ? used + 1 : limit,
					     .has_known_top = used < LARGEST_STACK,
					     .is_cut = used >= limit };
}

void oprofile_stack_copy(struct oprofile_stack_span *span, u8 *out)
{
	u32 done = 0, found = 0;

	while (done < span->size) {
		unsigned long at = span->start + done;
		u32 piece = min_t(u32, span->size - done, PAGE_SIZE - at % PAGE_SIZE);

		if (!oprofile_arch_copy_user(out + done, at, piece))
			found += piece;
		else if (span->has_known_top) // A large frame has pages that were never touched.
			memset(out + done, OPROFILE_ABSENT_BYTE, piece);
		else
			break;
		done += piece;
	}
	span->is_cut &= found && done == span->size;
	span->size = found ? done : 0;
	memset(out + span->size, 0, -span->size & 7);
}

unsigned int oprofile_stack_chain(struct pt_regs *user, u64 *chain, unsigned int most)
{
	unsigned int word = oprofile_arch_is_64bit(user) ? 8 : 4, count = 0;
	unsigned long frame = frame_pointer(user), floor = user_stack_pointer(user);

	chain[count++] = instruction_pointer(user);
	while (count < most && frame >= floor && IS_ALIGNED(frame, word)) {
		u64 link = 0, caller = 0;
		u8 record[16];

		if (oprofile_arch_copy_user(record, frame, 2 * word))
			break;
		memcpy(&link, record, word);
		memcpy(&caller, record + word, word);
		chain[count++] = caller;
		floor = frame + 2 * word;
		frame = link;
	}
	return count;
}
