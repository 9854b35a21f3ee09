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

static void stop_counters(struct oprofile_cpu *cpu)
{
	for (unsigned int i = 0; i < OPROFILE_COUNTERS; i++)
		oprofile_counter_stop(&cpu->counters[i]);
}

static int start_counters(struct oprofile_sampler *sampler, unsigned int number)
{
	struct oprofile_cpu *cpu = per_cpu_ptr(sampler->cpus, number);
	int err = cpu->buffer.ring.data ? 0 : oprofile_cpu_buffer_allocate(&cpu->buffer, number);

	for (unsigned int i = 0; i < OPROFILE_COUNTERS && !err; i++)
		if (sampler->settings->counters[i].enabled)
			err = oprofile_counter_start(&cpu->counters[i], number,
						     i == sampler->lent_counter);
	if (err)
		stop_counters(cpu);
	return err;
}

static int cpu_comes(unsigned int number, struct hlist_node *node)
{
	struct oprofile_sampler *sampler = container_of(node, typeof(*sampler), hotplug_node);
	int err;

	mutex_lock(&sampler->lock);
	err = start_counters(sampler, number);
	mutex_unlock(&sampler->lock);
	if (!err || !sampler->is_on)
		return err;
	// A profiler must not keep a CPU from coming online.
	oprofile_count(per_cpu_ptr(sampler->cpus, number)->buffer.stats, OPROFILE_UNWATCHED);
	return 0;
}

static int cpu_goes(unsigned int number, struct hlist_node *node)
{
	struct oprofile_sampler *sampler = container_of(node, typeof(*sampler), hotplug_node);

	mutex_lock(&sampler->lock);
	stop_counters(per_cpu_ptr(sampler->cpus, number));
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
	err = cpuhp_state_add_instance(sampler->hotplug_state, &sampler->hotplug_node);
	if (err)
		return err;
	if (lent < OPROFILE_COUNTERS)
		err = sampler->nmi_timer->start(sampler, sampler->settings->counters[lent].count);
	if (err)
		cpuhp_state_remove_instance(sampler->hotplug_state, &sampler->hotplug_node);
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
	sampler->is_on = false;
}

void oprofile_sampler_read_times(struct oprofile_sampler *sampler,
				 struct oprofile_counter_time times[OPROFILE_COUNTERS])
{
	int number;

	memset(times, 0, OPROFILE_COUNTERS * sizeof(*times));
	mutex_lock(&sampler->lock);
	for_each_possible_cpu(number) {
		struct oprofile_cpu *cpu = per_cpu_ptr(sampler->cpus, number);

		for (unsigned int i = 0; i < OPROFILE_COUNTERS; i++)
			oprofile_counter_add_time(&cpu->counters[i], &times[i]);
	}
	mutex_unlock(&sampler->lock);
}

void oprofile_nmi_tick(struct oprofile_sampler *sampler, struct pt_regs *regs)
{
	struct oprofile_cpu *cpu = this_cpu_ptr(sampler->cpus);

	if (READ_ONCE(cpu->counters[sampler->lent_counter].is_running))
		oprofile_take_sample(&cpu->buffer, sampler->lent_counter, regs);
}
EXPORT_SYMBOL_GPL(oprofile_nmi_tick);
