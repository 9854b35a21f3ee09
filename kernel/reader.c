// SPDX-License-Identifier: GPL-2.0-or-later
#include "reader.h"

#include <linux/slab.h>
#include <linux/uaccess.h>

// Reading a counter interrupts its CPU.
#define TIMES_INTERVAL NSEC_PER_SEC

static struct oprofile_cpu_buffer *buffer_of(const struct oprofile_reader *reader, unsigned int cpu)
{
	return &per_cpu_ptr(reader->sampler->cpus, cpu)->buffer;
}

int oprofile_reader_init(struct oprofile_reader *reader)
{
	reader->heads = kcalloc(2 * nr_cpu_ids, sizeof(*reader->heads), GFP_KERNEL);
	if (!reader->heads)
		return -ENOMEM;
	for (unsigned int node = 0; node < 2 * nr_cpu_ids; node++)
		reader->heads[node].time = U64_MAX;
	return 0;
}

static void look_at_ring(struct oprofile_reader *reader, unsigned int cpu)
{
	const struct oprofile_record *oldest = oprofile_ring_peek(&buffer_of(reader, cpu)->ring);
	struct oprofile_head *heads = reader->heads;
	unsigned int node = nr_cpu_ids + cpu;

	heads[node] = (struct oprofile_head){ oldest ? oldest->time : U64_MAX, cpu };
	for (; node > 1; node /= 2)
		heads[node / 2] = heads[heads[node ^ 1].time < heads[node].time ? node ^ 1 : node];
}

static void begin_pass(struct oprofile_reader *reader)
{
	int cpu;

	WRITE_ONCE(reader->sync->queue.bell->has_rung, false);
	for_each_possible_cpu(cpu)
		WRITE_ONCE(buffer_of(reader, cpu)->has_woken, false);
	// Before the clock is read, so that settling this pass lets go of them.
	oprofile_cookies_find_orphans(reader->sync->cookies);
	reader->horizon = ktime_get_mono_fast_ns();
	reader->progress.wall_time = ktime_get_real_ns();
	reader->owes_gap = reader->was_paused;
	reader->was_paused = reader->sampler->settings->off_cpu && !reader->sampler->is_on;
	// After it, so that whatever led to a record of this pass is found too.
	reader->next_event = oprofile_queue_next_time(&reader->sync->queue);
	for_each_possible_cpu(cpu)
		look_at_ring(reader, cpu);
}

static const struct oprofile_record *make_progress(struct oprofile_reader *reader)
{
	struct oprofile_stats __percpu *stats = reader->sync->queue.stats;
	struct oprofile_progress *progress = &reader->progress;

	progress->header =
		(struct oprofile_record){ OPROFILE_PROGRESS, sizeof(*progress), reader->horizon };
	progress->lost_samples = oprofile_total(stats, OPROFILE_SAMPLE_LOST_OVERFLOW);
	progress->invalid_samples = oprofile_total(stats, OPROFILE_SAMPLE_INVALID_EIP);
	progress->idle_samples = oprofile_total(stats, OPROFILE_SAMPLE_IDLE);
	progress->throttles = oprofile_total(stats, OPROFILE_THROTTLED);
	progress->unwatched_cpus = oprofile_total(stats, OPROFILE_UNWATCHED);
	if (!reader->sampler->is_on || reader->horizon - reader->times_read_at >= TIMES_INTERVAL) {
		reader->times_read_at = reader->horizon;
		oprofile_sampler_read_times(reader->sampler, progress->times);
	}
	return &progress->header;
}

static const struct oprofile_record *make_gap(struct oprofile_reader *reader, u64 since)
{
	u64 lost = oprofile_total(reader->sync->queue.stats, OPROFILE_SWITCH_LOST_OVERFLOW);

	reader->loss = (struct oprofile_lost){ { OPROFILE_SWITCH_GAP, sizeof(reader->loss), since },
					       lost - reader->told_switch_losses };
	reader->told_switch_losses = lost;
	return &reader->loss.header;
}

static const struct oprofile_record *next_record(struct oprofile_reader *reader)
{
	u64 gap = atomic64_read(&reader->sampler->switches.gap.since);
	struct oprofile_head first = reader->heads[1];

	if (reader->owes_gap) {
		reader->owes_gap = false;
		return make_gap(reader, reader->progress.header.time);
	}
	if (gap && gap < min(first.time, reader->next_event) && gap <= reader->horizon)
		return make_gap(reader, atomic64_xchg(&reader->sampler->switches.gap.since, 0));
	if (min(first.time, reader->next_event) > reader->horizon)
		return make_progress(reader);
	if (first.time <= reader->next_event) {
		reader->its_ring = &buffer_of(reader, first.cpu)->ring;
		return oprofile_ring_peek(reader->its_ring);
	}
	reader->its_entry = oprofile_queue_take(&reader->sync->queue, &reader->loss);
	reader->next_event = oprofile_queue_next_time(&reader->sync->queue);
	return reader->its_entry ? reader->its_entry : &reader->loss.header;
}

static void finish_record(struct oprofile_reader *reader)
{
	if (reader->record == &reader->progress.header)
		reader->horizon = 0;
	if (reader->its_ring) {
		oprofile_ring_consume(reader->its_ring);
		look_at_ring(reader, reader->heads[1].cpu);
	}
	oprofile_record_free(reader->its_entry);
	reader->record = NULL;
	reader->its_ring = NULL;
	reader->its_entry = NULL;
	reader->copied = 0;
}

ssize_t oprofile_reader_read(struct oprofile_reader *reader, char __user *out, size_t room)
{
	size_t done = 0;

	if (!oprofile_reader_is_in_pass(reader))
		begin_pass(reader);
	while (done < room && oprofile_reader_is_in_pass(reader)) {
		size_t piece;

		if (!reader->record)
			reader->record = next_record(reader);
		piece = min_t(size_t, reader->record->size - reader->copied, room - done);
		if (copy_to_user(out + done, (const u8 *)reader->record + reader->copied, piece))
			return done ? done : -EFAULT;
		done += piece;
		reader->copied += piece;
		if (reader->copied == reader->record->size)
			finish_record(reader);
		cond_resched();
	}
	return done;
}

void oprofile_reader_release(struct oprofile_reader *reader)
{
	oprofile_record_free(reader->its_entry);
	kfree(reader->heads);
}
