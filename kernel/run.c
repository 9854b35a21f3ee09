// SPDX-License-Identifier: GPL-2.0-or-later
#include "run.h"

#include <linux/slab.h>

#include "driver.h"
#include "modules.h"
#include "tasks.h"

static int settle_settings(struct oprofile_settings *settings, bool has_counters)
{
	bool has_event = false;

	for (unsigned int i = 0; i < OPROFILE_COUNTERS; i++) {
		if (!settings->counters[i].enabled)
			continue;
		has_event = true;
		if (!oprofile_counter_is_valid(&settings->counters[i]))
			return -EINVAL;
	}
	if (settings->buffer_watershed >= settings->buffer_size || (!has_event && has_counters))
		return -EINVAL;
	// On the CPU type `timer`, the original needed no event to be set up.
	if (!has_event)
		settings->counters[0] = (struct oprofile_counter_settings){
			.enabled = 1,
			.type = PERF_TYPE_SOFTWARE,
			.count = OPROFILE_DEFAULT_COUNT,
			.kernel = 1,
			.user = 1,
		};
	return 0;
}

static void init_sync(struct oprofile_sync *sync, struct oprofile_driver *driver, gfp_t gfp)
{
	sync->cookies = &driver->cookies;
	sync->queue.gfp = gfp;
	sync->queue.limit = SIZE_MAX;
	sync->queue.wake_at = SIZE_MAX;
	sync->queue.stats = driver->stats;
	sync->queue.bell = &driver->bell;
	oprofile_queue_init(&sync->queue);
}

static void announce_start(struct oprofile_queue *queue, u64 wall_time)
{
	struct oprofile_start *record =
		oprofile_record_new(OPROFILE_START, sizeof(*record), queue->gfp);

	if (record) {
		record->version = OPROFILE_STREAM_VERSION;
		record->wall_time = wall_time;
	}
	oprofile_queue_add(queue, record);
}

// The hooks come first and their records later, so those bring the description up to date.
static int attach_and_describe(struct oprofile_run *run, struct oprofile_driver *driver)
{
	u64 time = ktime_get_mono_fast_ns();
	struct oprofile_sync census = { 0 };
	int err;

	init_sync(&census, driver, GFP_KERNEL);
	announce_start(&census.queue, ktime_get_real_ns());
	err = oprofile_hooks_attach(&run->hooks, &run->sync);
	err = err ? err : oprofile_sync_loaded_modules(&census);
	if (!err)
		oprofile_sync_running_tasks(&census);
	oprofile_queue_prepend(&run->sync.queue, &census.queue, time);
	return err ? err : census.queue.lost ? -ENOMEM : 0;
}

static void init_run(struct oprofile_run *run, struct oprofile_driver *driver)
{
	const struct oprofile_settings *settings = &run->settings;
	int cpu;

	for_each_possible_cpu(cpu)
		*per_cpu_ptr(driver->stats, cpu) = (struct oprofile_stats){ 0 };
	driver->cookies.limit = settings->cookie_limit;
	init_sync(&run->sync, driver, GFP_ATOMIC);
	run->sync.queue.limit = settings->buffer_size * sizeof(u64);
	run->sync.queue.wake_at =
		(settings->buffer_size - settings->buffer_watershed) * sizeof(u64);
	run->sampler.settings = settings;
	run->sampler.hotplug_state = driver->hotplug_state;
	run->sampler.nmi_timer = driver->nmi_timer;
	run->reader.sampler = &run->sampler;
	run->reader.sync = &run->sync;
}

struct oprofile_run *oprofile_run_start(struct oprofile_driver *driver,
					struct oprofile_settings *settings)
{
	int err = settle_settings(settings, driver->has_counters);
	struct oprofile_run *run = err ? NULL : kzalloc(sizeof(*run), GFP_KERNEL);

	if (!run)
		return ERR_PTR(err ? err : -ENOMEM);
	if (driver->nmi_timer && !try_module_get(driver->nmi_timer->owner)) {
		kfree(run);
		return ERR_PTR(-EBUSY);
	}
	run->settings = *settings;
	init_run(run, driver);
	err = oprofile_sampler_init(&run->sampler, driver->stats, &driver->bell);
	err = err ? err : oprofile_reader_init(&run->reader);
	err = err ? err : attach_and_describe(run, driver);
	err = err ? err : oprofile_sampler_start(&run->sampler);
	if (!err)
		return run;
	oprofile_run_free(run);
	return ERR_PTR(err);
}

void oprofile_run_end(struct oprofile_run *run)
{
	if (run->has_ended)
		return;
	oprofile_sampler_stop(&run->sampler);
	oprofile_hooks_detach(&run->hooks);
	if (run->sampler.nmi_timer)
		module_put(run->sampler.nmi_timer->owner);
	run->has_ended = true;
}

void oprofile_run_free(struct oprofile_run *run)
{
	if (!run)
		return;
	oprofile_run_end(run);
	oprofile_reader_release(&run->reader);
	oprofile_sampler_release(&run->sampler);
	oprofile_queue_release(&run->sync.queue);
	oprofile_cookies_clear(run->sync.cookies);
	kfree(run);
}
