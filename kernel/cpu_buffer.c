// SPDX-License-Identifier: GPL-2.0-or-later
#include "cpu_buffer.h"

#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/timekeeping.h>

#include "arch.h"
#include "user_stack.h"

#define MOST_KERNEL_FRAMES 256
#define MOST_USER_FRAMES 512

// What a sample will hold, worked out before its room is reserved.
struct plan {
	struct pt_regs *regs, *user; // A switch has no `regs`, but a caller.
	struct oprofile_caller caller;
	u16 flags;
	unsigned int kernel_frames, user_frames;
	struct oprofile_stack_span stack;
};

static u32 size_of(const struct plan *plan)
{
	unsigned int registers = plan->user ? OPROFILE_USER_REGISTERS : 0;

	return sizeof(struct oprofile_sample) + round_up(plan->stack.size, 8) +
	       (plan->kernel_frames + registers + plan->user_frames) * sizeof(u64);
}

static void wake_reader(struct irq_work *work)
{
	oprofile_bell_ring(container_of(work, struct oprofile_cpu_buffer, wake)->bell);
}

int oprofile_cpu_buffer_allocate(struct oprofile_cpu_buffer *buffer, int cpu)
{
	const struct oprofile_settings *settings = buffer->settings;
	unsigned long size = settings->cpu_buffer_size * OPROFILE_FLAT_SAMPLE_BYTES;
	int err;

	if (oprofile_takes_stacks(settings)) {
		unsigned long largest = settings->stack_bytes + OPROFILE_STACK_SAMPLE_BYTES +
					(MOST_KERNEL_FRAMES + MOST_USER_FRAMES) * sizeof(u64);

		size = settings->cpu_buffer_size * OPROFILE_STACK_SAMPLE_BYTES;
		size = max(size, 2 * largest); // Twice, because a record never wraps.
	}
	init_irq_work(&buffer->wake, wake_reader);
	err = oprofile_ring_allocate(&buffer->ring, size, cpu);
	if (err)
		return err;
	per_cpu_ptr(buffer->stats, cpu)->counts[OPROFILE_BUFFER_BYTES] = buffer->ring.size;
	smp_store_release(&buffer->is_allocated, true); // Pairs with the scheduler's hooks.
	return 0;
}

void oprofile_cpu_buffer_free(struct oprofile_cpu_buffer *buffer)
{
	if (!buffer->ring.data)
		return;
	irq_work_sync(&buffer->wake);
	oprofile_ring_free(&buffer->ring);
}

static u16 context_of(struct pt_regs *regs)
{
	if (user_mode(regs))
		return 0;
	// One level is our own interrupt. An arm64 NMI may add two, if it came as an ordinary one.
	if (hardirq_count() > HARDIRQ_OFFSET && oprofile_arch_had_interrupts_off(regs))
		return OPROFILE_IN_KERNEL | OPROFILE_IN_HARDIRQ;
	return OPROFILE_IN_KERNEL | (in_serving_softirq() ? OPROFILE_IN_SOFTIRQ : 0);
}

static bool has_user_context(void)
{
	// An exec's new address space has no stack yet, and the registers are the old program's.
	return current->mm && !(current->flags & PF_KTHREAD) && current->mm->start_stack &&
	       user_mode(task_pt_regs(current));
}

static void plan_user_stack(struct plan *plan, u32 stack_bytes)
{
	plan->flags |= oprofile_arch_is_64bit(plan->user) ? OPROFILE_USER_64 : OPROFILE_USER_32;
	plan->stack = oprofile_stack_measure(plan->user, stack_bytes);
	plan->user_frames = plan->stack.is_cut ? MOST_USER_FRAMES : 0;
}

static void plan_stacks(struct plan *plan, u32 stack_bytes)
{
	if (!plan->flags) {
		plan->user = plan->regs;
	} else {
		plan->kernel_frames = MOST_KERNEL_FRAMES;
		if (plan->flags != OPROFILE_IN_KERNEL || !has_user_context())
			return;
		if (!oprofile_arch_has_saved_user(plan->regs)) {
			plan->flags |= OPROFILE_KERNEL_CHAIN_CUT;
			return;
		}
		plan->user = task_pt_regs(current);
	}
	plan_user_stack(plan, stack_bytes);
}

// As oprofile_arch_kernel_chain(), for the code that called us.
static bool chain_from(struct oprofile_caller caller, u64 *chain, unsigned int *count)
{
	unsigned int most = *count, found = stack_trace_save((unsigned long *)chain, most, 0);

	for (unsigned int first = caller.skipped; first < found; first++) {
		if (chain[first - caller.skipped] == caller.address) {
			*count = found - first;
			memmove(chain, chain + first, *count * sizeof(*chain));
			return found < most;
		}
	}
	chain[0] = caller.address;
	*count = 1;
	return false;
}

// Leaves in the plan what was really written.
static void write_stacks(struct plan *plan, u64 *out)
{
	if (plan->kernel_frames &&
	    !(plan->regs ? oprofile_arch_kernel_chain(plan->regs, out, &plan->kernel_frames) :
			   chain_from(plan->caller, out, &plan->kernel_frames)))
		plan->flags |= OPROFILE_KERNEL_CHAIN_CUT;
	if (!plan->user)
		return;
	out += plan->kernel_frames;
	oprofile_arch_save_registers(plan->user, out);
	out += OPROFILE_USER_REGISTERS;
	oprofile_stack_copy(&plan->stack, (u8 *)out);
	out += DIV_ROUND_UP(plan->stack.size, 8);
	plan->flags |= plan->stack.is_cut ? OPROFILE_STACK_CUT : 0;
	if (plan->user_frames)
		plan->user_frames = oprofile_stack_chain(plan->user, out, plan->user_frames);
}

static bool is_in_gap(const struct oprofile_cpu_buffer *buffer)
{
	return atomic64_read(&buffer->gap->since);
}

// Through an irq_work, since neither an NMI nor the scheduler may wake anyone.
static void commit(struct oprofile_cpu_buffer *buffer, const struct oprofile_reservation *room)
{
	oprofile_ring_commit(&buffer->ring, room);
	if (oprofile_ring_used(&buffer->ring) > buffer->ring.size / 4 &&
	    !READ_ONCE(buffer->has_woken)) {
		WRITE_ONCE(buffer->has_woken, true);
		irq_work_queue(&buffer->wake);
	}
}

// `fixed` has what the plan does not tell. False if there is no room.
static bool write_record(struct oprofile_cpu_buffer *buffer, struct oprofile_sample fixed,
			 struct plan *plan)
{
	struct oprofile_reservation room;
	struct oprofile_sample *sample;
	u64 *tail;

	if (!oprofile_ring_reserve(&buffer->ring, size_of(plan), &room))
		return false;
	sample = (struct oprofile_sample *)room.record;
	tail = (u64 *)(sample + 1);
	write_stacks(plan, tail);
	*sample = fixed;
	sample->header.size = size_of(plan);
	sample->pid = current->tgid;
	sample->tid = current->pid;
	sample->cpu = smp_processor_id();
	sample->flags = plan->flags;
	sample->kernel_frames = plan->kernel_frames;
	sample->user_frames = plan->user_frames;
	sample->stack_size = plan->stack.size;
	if (!plan->regs && plan->kernel_frames)
		sample->address = tail[0];
	commit(buffer, &room);
	return true;
}

static void write_sample(struct oprofile_cpu_buffer *buffer, unsigned int counter,
			 struct plan *plan)
{
	struct oprofile_sample fixed = {
		.header = { .type = OPROFILE_SAMPLE, .time = ktime_get_mono_fast_ns() },
		.counter = counter,
		.period = buffer->settings->counters[counter].count,
		.address = instruction_pointer(plan->regs),
		.link = oprofile_arch_link_register(plan->regs),
	};
	bool is_boot = buffer->settings->is_boot;

	if ((is_boot && is_in_gap(buffer)) || !write_record(buffer, fixed, plan)) {
		oprofile_count(buffer->stats, OPROFILE_SAMPLE_LOST_OVERFLOW);
		if (is_boot)
			oprofile_gap_open(buffer->gap, fixed.header.time);
	} else if ((plan->flags & OPROFILE_KERNEL_CHAIN_CUT) || (plan->user && !plan->stack.size)) {
		oprofile_count(buffer->stats, OPROFILE_BACKTRACE_ABORTED);
	}
}

static bool is_wanted(const struct oprofile_counter_settings *counter, struct pt_regs *regs)
{
	return user_mode(regs) ? counter->user : counter->kernel;
}

void oprofile_take_sample(struct oprofile_cpu_buffer *buffer, unsigned int counter,
			  struct pt_regs *regs)
{
	const struct oprofile_settings *settings = buffer->settings;
	struct plan plan = { .regs = regs };

	if (regs && !is_wanted(&settings->counters[counter], regs))
		return;
	oprofile_count(buffer->stats, OPROFILE_SAMPLE_RECEIVED);
	if (!regs) {
		oprofile_count(buffer->stats, OPROFILE_SAMPLE_INVALID_EIP);
		return;
	}
	plan.flags = context_of(regs);
	if (plan.flags == OPROFILE_IN_KERNEL && !current->pid) {
		oprofile_count(buffer->stats, OPROFILE_SAMPLE_IDLE);
		return;
	}
	// A counter that overflows in a virtual machine comes with the registers of KVM's exit.
	if ((current->flags & PF_VCPU) && !oprofile_is_timer(&settings->counters[counter]))
		plan.flags = OPROFILE_IN_KERNEL | OPROFILE_IN_GUEST;
	else if (settings->backtrace_depth)
		plan_stacks(&plan, settings->stack_bytes);
	write_sample(buffer, counter, &plan);
}

static void lose_switch(struct oprofile_cpu_buffer *buffer, u64 time)
{
	oprofile_count(buffer->stats, OPROFILE_SWITCH_LOST_OVERFLOW);
	oprofile_gap_open(buffer->gap, time);
}

void oprofile_take_switch_out(struct oprofile_cpu_buffer *buffer, u64 time, u16 flags,
			      struct oprofile_caller caller)
{
	struct oprofile_sample fixed = { .header = { .type = OPROFILE_SWITCH_OUT, .time = time } };
	struct plan plan = { .caller = caller, .flags = flags | OPROFILE_IN_KERNEL };

	// While the reader is behind, the rest of the ring is better spent on the waits' lengths.
	if (!buffer->settings->is_boot &&
	    oprofile_ring_used(&buffer->ring) > buffer->ring.size / 4 * 3)
		plan.flags |= OPROFILE_LACKS_STACK;
	if (!(plan.flags & OPROFILE_LACKS_STACK)) {
		plan.kernel_frames = MOST_KERNEL_FRAMES;
		plan.user = has_user_context() ? task_pt_regs(current) : NULL;
	}
	if (plan.user)
		plan_user_stack(&plan, buffer->settings->stack_bytes);
	if (is_in_gap(buffer) || !write_record(buffer, fixed, &plan))
		lose_switch(buffer, time);
}

void oprofile_take_thread(struct oprofile_cpu_buffer *buffer, u64 time,
			  enum oprofile_record_type type, const struct task_struct *task)
{
	struct oprofile_thread record = { .header = { type, sizeof(record), time },
					  .pid = task->tgid,
					  .tid = task->pid,
					  .cpu = smp_processor_id() };
	struct oprofile_reservation room;

	if (is_in_gap(buffer) || !oprofile_ring_reserve(&buffer->ring, sizeof(record), &room)) {
		lose_switch(buffer, time);
		return;
	}
	*(struct oprofile_thread *)room.record = record;
	commit(buffer, &room);
}
