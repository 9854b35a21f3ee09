// SPDX-License-Identifier: GPL-2.0-or-later
#include "sampler.h"

#include <linux/cpuhotplug.h>

static unsigned int first_timer(const struct oprofile_settings *settings)
{
	for (unsigned int i = 0; i < OPROFILE_COUNTERS; i++)
		if (settings->counters[i].enabled && oprofile_is_timer(&settings->counters[i]))
			return i;
	return OPROFILE_COUNTERS;
}

static bool is_software(const struct oprofile_sampler *sampler, unsigned int counter)
{
	return oprofile_is_software(&sampler->settings->counters[counter]);
}

// Each of these three takes either the software counters, or all the others.
static void stop_counters(struct oprofile_sampler *sampler, unsigned int number, bool software)
{
	for (unsigned int i = 0; i < OPROFILE_COUNTERS; i++)
		if (is_software(sampler, i) == software)
			oprofile_counter_stop(&per_cpu_ptr(sampler->cpus, number)->counters[i]);
}

static int start_counters(struct oprofile_sampler *sampler, unsigned int number, bool software)
{
	struct oprofile_cpu *cpu = per_cpu_ptr(sampler->cpus, number);
	int err = 0;

	for (unsigned int i = 0; i < OPROFILE_COUNTERS && !err; i++)
		if (sampler->settings->counters[i].enabled && is_software(sampler, i) == software)
			err = oprofile_counter_start(&cpu->counters[i], number,
						     i == sampler->lent_counter);
	if (err)
		stop_counters(sampler, number, software);
	return err;
}

static void add_times(struct oprofile_sampler *sampler, struct oprofile_counter_time *times,
		      bool software)
{
	int number;

	for_each_possible_cpu(number) {
		struct oprofile_cpu *cpu = per_cpu_ptr(sampler->cpus, number);

		for (unsigned int i = 0; i < OPROFILE_COUNTERS; i++)
			if (is_software(sampler, i) == software)
				oprofile_counter_add_time(&cpu->counters[i], &times[i]);
	}
}

// Making or freeing a software counter flips a static key, which takes the hotplug lock, so the
// hotplug callbacks leave it to this work. perf_event itself stops those of a CPU that goes.
static void renew_software(struct work_struct *work)
{
	struct oprofile_sampler *sampler = container_of(work, typeof(*sampler), software_work);
	int number, err;

	mutex_lock(&sampler->software_lock);
	for_each_possible_cpu(number) {
		struct oprofile_cpu *cpu = per_cpu_ptr(sampler->cpus, number);

		if (!atomic_xchg(&cpu->needs_software, 0))
			continue;
		stop_counters(sampler, number, true);
		err = start_counters(sampler, number, true);
		if (!err || err == -ENODEV) // It has gone again.
			continue;
		WRITE_ONCE(sampler->software_error, err);
		oprofile_count(cpu->buffer.stats, OPROFILE_UNWATCHED);
	}
	mutex_unlock(&sampler->software_lock);
}

// Once the hotplug callbacks are gone.
static void stop_software(struct oprofile_sampler *sampler)
{
	int number;

	cancel_work_sync(&sampler->software_work);
	mutex_lock(&sampler->software_lock);
	for_each_possible_cpu(number) {
		atomic_set(&per_cpu_ptr(sampler->cpus, number)->needs_software, 0);
		stop_counters(sampler, number, true);
	}
	mutex_unlock(&sampler->software_lock);
}

static int cpu_comes(unsigned int number, struct hlist_node *node)
{
	struct oprofile_sampler *sampler = container_of(node, typeof(*sampler), hotplug_node);
	struct oprofile_cpu *cpu = per_cpu_ptr(sampler->cpus, number);
	int err;

	mutex_lock(&sampler->lock);
	err = cpu->buffer.ring.data ? 0 : oprofile_cpu_buffer_allocate(&cpu->buffer, number);
	err = err ? err : start_counters(sampler, number, false);
	mutex_unlock(&sampler->lock);
	if (!err) {
		atomic_set_release(&cpu->needs_software, 1);
		queue_work(system_unbound_wq, &sampler->software_work);
	}
	if (!err || !sampler->is_on)
		return err;
	// A profiler must not keep a CPU from coming online.
	oprofile_count(cpu->buffer.stats, OPROFILE_UNWATCHED);
	return 0;
}

static int cpu_goes(unsigned int number, struct hlist_node *node)
{
	struct oprofile_sampler *sampler = container_of(node, typeof(*sampler), hotplug_node);

	mutex_lock(&sampler->lock);
	stop_counters(sampler, number, false);
	mutex_unlock(&sampler->lock);
	return 0;
}

int oprofile_sampler_setup_hotplug(void)
{
	return cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "oprofile:online", cpu_comes, cpu_goes);
}

int oprofile_sampler_init(struct oprofile_sampler *sampler, struct oprofile_stats __percpu *stats,
			  struct oprofile_bell *bell)
{
	int number;

	mutex_init(&sampler->lock);
	mutex_init(&sampler->software_lock);
	INIT_WORK(&sampler->software_work, renew_software);
	sampler->lent_counter =
		sampler->nmi_timer ? first_timer(sampler->settings) : OPROFILE_COUNTERS;
	sampler->cpus = alloc_percpu(struct oprofile_cpu);
	if (!sampler->cpus)
		return -ENOMEM;
	for_each_possible_cpu(number) {
		struct oprofile_cpu *cpu = per_cpu_ptr(sampler->cpus, number);

		cpu->buffer.settings = sampler->settings;
		cpu->buffer.stats = stats;
		cpu->buffer.bell = bell;
		cpu->buffer.gap = &sampler->switches.gap;
		for (unsigned int i = 0; i < OPROFILE_COUNTERS; i++)
			cpu->counters[i] = (struct oprofile_counter){ &cpu->buffer, i };
	}
	return 0;
}

void oprofile_sampler_release(struct oprofile_sampler *sampler)
{
	int number;

	if (!sampler->cpus)
		return;
	oprofile_sampler_stop(sampler);
	for_each_possible_cpu(number)
		oprofile_cpu_buffer_free(&per_cpu_ptr(sampler->cpus, number)->buffer);
	free_percpu(sampler->cpus);
}

int oprofile_sampler_start(struct oprofile_sampler *sampler)
{
	unsigned int lent = sampler->lent_counter;
	int err;

	if (sampler->is_on)
		return 0;
	sampler->software_error = 0;
	err = cpuhp_state_add_instance(sampler->hotplug_state, &sampler->hotplug_node);
	if (err) {
		stop_software(sampler);
		return err;
	}
	flush_work(&sampler->software_work);
	err = READ_ONCE(sampler->software_error);
	if (!err && sampler->settings->off_cpu)
		err = oprofile_switches_attach(sampler);
	if (!err && lent < OPROFILE_COUNTERS)
		err = sampler->nmi_timer->start(sampler, sampler->settings->counters[lent].count);
	if (err) {
		oprofile_switches_detach(sampler);
		cpuhp_state_remove_instance(sampler->hotplug_state, &sampler->hotplug_node);
		stop_software(sampler);
	}
	sampler->is_on = !err;
	return err;
}

void oprofile_sampler_stop(struct oprofile_sampler *sampler)
{
	if (!sampler->is_on)
		return;
	if (sampler->lent_counter < OPROFILE_COUNTERS)
		sampler->nmi_timer->stop();
	cpuhp_state_remove_instance(sampler->hotplug_state, &sampler->hotplug_node);
	stop_software(sampler);
	oprofile_switches_detach(sampler); // Last, as a boot counts the samples in its gap as lost.
	sampler->is_on = false;
}

void oprofile_sampler_read_times(struct oprofile_sampler *sampler,
				 struct oprofile_counter_time times[OPROFILE_COUNTERS])
{
	memset(times, 0, OPROFILE_COUNTERS * sizeof(*times));
	mutex_lock(&sampler->lock);
	add_times(sampler, times, false);
	mutex_unlock(&sampler->lock);
	mutex_lock(&sampler->software_lock);
	add_times(sampler, times, true);
	mutex_unlock(&sampler->software_lock);
}

void oprofile_nmi_tick(struct oprofile_sampler *sampler, struct pt_regs *regs)
{
	struct oprofile_cpu *cpu = this_cpu_ptr(sampler->cpus);

	if (READ_ONCE(cpu->counters[sampler->lent_counter].is_running))
		oprofile_take_sample(&cpu->buffer, sampler->lent_counter, regs);
}
EXPORT_SYMBOL_GPL(oprofile_nmi_tick);
