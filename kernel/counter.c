// SPDX-License-Identifier: GPL-2.0-or-later
#include "counter.h"

#include <linux/random.h>

#include <asm/irq_regs.h>

#include "arch.h"

#define LEAST_HARDWARE_PERIOD 100
// One slow tick may be the hypervisor's doing.
#define SLOW_TICKS_TO_THROTTLE 4
// What perf_event leaves in hw.interrupts while it holds a counter back.
#define PERF_THROTTLED (~0ULL)

static const struct oprofile_counter_settings *settings_of(const struct oprofile_counter *counter)
{
	return &counter->buffer->settings->counters[counter->index];
}

static struct perf_event_attr attr_for(const struct oprofile_counter_settings *settings)
{
	u64 code = settings->type == PERF_TYPE_RAW ?
			   oprofile_arch_raw_event(settings->event, settings->unit_mask) :
			   settings->event;

	// Not pinned, so that the kernel shares the counters out among us, perf and the watchdog.
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = settings->type,
		.config = code | settings->extra,
		.config1 = settings->config1,
		.precise_ip = settings->precise,
		// Or else Intel's CPUs would gather precise samples in batches, past our handler.
		.wakeup_events = 1,
		.sample_period = settings->count,
		.exclude_kernel = !settings->kernel,
		.exclude_hv = !settings->kernel,
		.exclude_user = !settings->user,
	};
}

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct oprofile_counter *counter = event->overflow_handler_context;

	oprofile_take_sample(counter->buffer, counter->index, regs);
	// With its tick stopped, an idle CPU is throttled at any rate.
	if (event->hw.interrupts == PERF_THROTTLED && current->pid)
		oprofile_count(counter->buffer->stats, OPROFILE_THROTTLED);
}

bool oprofile_has_hardware_counters(void)
{
	struct perf_event_attr attr = attr_for(&(struct oprofile_counter_settings){
		.type = PERF_TYPE_HARDWARE, .count = NSEC_PER_SEC, .kernel = 1, .user = 1 });
	struct perf_event *event;

	attr.disabled = 1;
	event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL, on_overflow,
						 NULL);
	if (IS_ERR(event))
		return false;
	perf_event_release_kernel(event);
	return true;
}

bool oprofile_counter_is_valid(const struct oprofile_counter_settings *settings)
{
	if (!settings->kernel && !settings->user)
		return false;
	if (settings->type == PERF_TYPE_SOFTWARE)
		return settings->event <= PERF_COUNT_SW_EMULATION_FAULTS && !settings->extra &&
		       (settings->event > PERF_COUNT_SW_TASK_CLOCK ||
			settings->count >= OPROFILE_LEAST_TIMER_PERIOD);
	return settings->count >= LEAST_HARDWARE_PERIOD &&
	       (settings->type == PERF_TYPE_HARDWARE || settings->type == PERF_TYPE_HW_CACHE ||
		settings->type == PERF_TYPE_RAW);
}

// Within an eighth of the period, and right on average, so as not to lock step with periodic work.
static u64 next_interval(struct oprofile_counter *counter)
{
	u64 period = settings_of(counter)->count, reach = period / 8;

	return period - reach + oprofile_draw(&counter->dither, 2 * reach + 1);
}

static enum hrtimer_restart on_tick(struct hrtimer *timer)
{
	struct oprofile_counter *counter = container_of(timer, struct oprofile_counter, timer);
	u64 interval = next_interval(counter), begun = ktime_get_ns(), now;

	oprofile_take_sample(counter->buffer, counter->index, get_irq_regs());
	now = ktime_get_ns();
	counter->slow_ticks = now - begun > interval / 2 ? counter->slow_ticks + 1 : 0;
	// Leave the CPU at least as much time as the samples take.
	if (counter->slow_ticks >= SLOW_TICKS_TO_THROTTLE) {
		now += now - begun;
		oprofile_count(counter->buffer->stats, OPROFILE_THROTTLED);
	}
	hrtimer_forward(timer, now, interval);
	return HRTIMER_RESTART;
}

static int start_event(struct oprofile_counter *counter, int cpu)
{
	struct perf_event_attr attr = attr_for(settings_of(counter));
	struct perf_event *event =
		perf_event_create_kernel_counter(&attr, cpu, NULL, on_overflow, counter);

	if (IS_ERR(event))
		return PTR_ERR(event);
	counter->event = event;
	counter->is_running = true;
	return 0;
}

int oprofile_counter_start(struct oprofile_counter *counter, int cpu, bool is_lent)
{
	if (!oprofile_is_timer(settings_of(counter)))
		return start_event(counter, cpu);
	counter->is_running = true;
	counter->started_at = ktime_get_ns();
	counter->dither = get_random_u64();
	hrtimer_init(&counter->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	counter->timer.function = on_tick;
	if (!is_lent)
		hrtimer_start(&counter->timer, next_interval(counter),
			      HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static struct oprofile_counter_time time_so_far(const struct oprofile_counter *counter)
{
	struct oprofile_counter_time time = { 0 };

	if (counter->event) {
		time.counted = perf_event_read_value(counter->event, &time.enabled, &time.running);
	} else if (counter->is_running) {
		time.counted = ktime_get_ns() - counter->started_at;
		time.enabled = time.counted;
		time.running = time.counted;
	}
	return (struct oprofile_counter_time){ counter->past.enabled + time.enabled,
					       counter->past.running + time.running,
					       counter->past.counted + time.counted };
}

void oprofile_counter_stop(struct oprofile_counter *counter)
{
	if (!counter->is_running)
		return;
	counter->past = time_so_far(counter);
	if (counter->event)
		perf_event_release_kernel(counter->event);
	else
		hrtimer_cancel(&counter->timer);
	counter->event = NULL;
	counter->is_running = false;
}

void oprofile_counter_add_time(const struct oprofile_counter *counter,
			       struct oprofile_counter_time *sum)
{
	struct oprofile_counter_time time = time_so_far(counter);

	sum->enabled += time.enabled;
	sum->running += time.running;
	sum->counted += time.counted;
}
