// SPDX-License-Identifier: GPL-2.0-or-later
#include "switches.h"

#include <linux/hash.h>
#include <linux/timekeeping.h>
#include <linux/tracepoint.h>

#include "hooks.h"
#include "sampler.h"

// A thread that leaves a CPU more than 2000 times a second gets about so many stacks.
#define PACE_WINDOW (50 * NSEC_PER_MSEC)
#define STACKS_IN_WINDOW 100
// The function that calls each of a tracepoint's probes is no longer than this.
#define ITERATOR_BYTES 160

// By chance, so as not to lock step with a thread that waits in several places by turns.
static bool deserves_stack(struct oprofile_pacer *pacer, u64 time)
{
	struct oprofile_pace *pace = &pacer->paces[hash_32(current->pid, OPROFILE_PACE_BITS)];
	u32 window = time / PACE_WINDOW;

	if (window != pace->window)
		*pace = (struct oprofile_pace){ window, 0,
						window == pace->window + 1 ? pace->in_this : 0 };
	pace->in_this += pace->in_this < U16_MAX;
	return oprofile_draw(&pacer->dice, max(pace->in_this, pace->in_last)) < STACKS_IN_WINDOW;
}

static u16 state_of(struct task_struct *task, bool is_preempted)
{
	// A signal that is pending has put it back to running.
	if (is_preempted || task_is_running(task))
		return OPROFILE_PREEMPTED;
	if (READ_ONCE(task->__state) == TASK_DEAD)
		return OPROFILE_HAS_ENDED;
	return task->in_iowait ? OPROFILE_AWAITS_IO : 0;
}

// NULL while off, and for a CPU that is coming online, where only its own kernel threads run so
// far.
static struct oprofile_cpu *this_cpu_of(struct oprofile_sampler *sampler)
{
	struct oprofile_cpu *cpu = this_cpu_ptr(sampler->cpus);

	if (!READ_ONCE(sampler->switches.is_on))
		return NULL;
	// Pairs with oprofile_cpu_buffer_allocate().
	return smp_load_acquire(&cpu->buffer.is_allocated) ? cpu : NULL;
}

static void on_switch(void *context, bool is_preempted, struct task_struct *last,
		      struct task_struct *next, unsigned int last_state)
{
	struct oprofile_sampler *sampler = context;
	u64 time = ktime_get_mono_fast_ns();
	struct oprofile_cpu *cpu = this_cpu_of(sampler);
	unsigned long iterator = (unsigned long)sampler->switches.on_switch->iterator;
	struct oprofile_caller caller = { _RET_IP_, _RET_IP_ - iterator < ITERATOR_BYTES };

	if (cpu && last->pid) {
		u16 flags = state_of(last, is_preempted);

		if (flags == OPROFILE_HAS_ENDED || !deserves_stack(&cpu->pacer, time))
			flags |= OPROFILE_LACKS_STACK;
		oprofile_take_switch_out(&cpu->buffer, time, flags, caller);
	}
	if (cpu && next->pid)
		oprofile_take_thread(&cpu->buffer, time, OPROFILE_SWITCH_IN, next);
}

static void on_wake_up(void *sampler, struct task_struct *task)
{
	u64 time = ktime_get_mono_fast_ns();
	struct oprofile_cpu *cpu = this_cpu_of(sampler);

	if (cpu && task != current)
		oprofile_take_thread(&cpu->buffer, time, OPROFILE_WAKE_UP, task);
}

int oprofile_switches_attach(struct oprofile_sampler *sampler)
{
	struct oprofile_switches *switches = &sampler->switches;
	// Not sched_waking, which may come before the thread has left its CPU.
	int err = oprofile_attach_tracepoint("sched_wakeup", on_wake_up, sampler,
					     &switches->on_wake_up);

	err = err ? err :
		    oprofile_attach_tracepoint("sched_switch", on_switch, sampler,
					       &switches->on_switch);
	WRITE_ONCE(switches->is_on, !err);
	if (err)
		oprofile_switches_detach(sampler);
	return err;
}

void oprofile_switches_detach(struct oprofile_sampler *sampler)
{
	struct oprofile_switches *switches = &sampler->switches;
	u64 time;

	if (!switches->on_wake_up)
		return;
	smp_store_mb(switches->is_on, false); // So that no record is later than the gap.
	time = ktime_get_mono_fast_ns();
	if (switches->on_switch)
		tracepoint_probe_unregister(switches->on_switch, on_switch, sampler);
	tracepoint_probe_unregister(switches->on_wake_up, on_wake_up, sampler);
	tracepoint_synchronize_unregister();
	switches->on_switch = NULL;
	switches->on_wake_up = NULL;
	oprofile_gap_open(&switches->gap, time);
}
