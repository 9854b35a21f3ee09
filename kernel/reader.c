// SPDX-License-Identifier: GPL-2.0-or-later
#include "reader.h"

#include <linux/uaccess.h>

// Reading a counter interrupts its CPU.
#define TIMES_INTERVAL NSEC_PER_SEC

static struct oprofile_cpu_buffer *buffer_of(const struct oprofile_reader *reader, unsigned int cpu)
{
	return &per_cpu_ptr(reader->sampler->cpus, cpu)->buffer;
}

static void look_ahead(struct oprofile_reader *reader)
{
	u64 time = oprofile_queue_next_time(&reader->sync->queue);

	reader->has_event = time <= reader->horizon;
	reader->samples_until = min(time, reader->horizon);
	// An exec is many events in a row, and with many CPUs a round of them is costly.
	if (reader->samples_until < reader->earliest_sample)
		return;
	reader->cpu = cpumask_first(cpu_possible_mask);
	reader->earliest_sample = U64_MAX;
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
	reader->earliest_sample = 0;
	look_ahead(reader);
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

static const struct oprofile_record *next_record(struct oprofile_reader *reader)
{
	for (; reader->cpu < nr_cpu_ids;
	     reader->cpu = cpumask_next(reader->cpu, cpu_possible_mask)) {
		struct oprofile_ring *ring = &buffer_of(reader, reader->cpu)->ring;
		const struct oprofile_record *sample = oprofile_ring_peek(ring);

		if (sample && sample->time <= reader->samples_until) {
			reader->its_ring = ring;
			return sample;
		}
		if (sample)
			reader->earliest_sample = min(reader->earliest_sample, sample->time);
	}
	if (!reader->has_event)
		return make_progress(reader);
	reader->its_entry = oprofile_queue_take(&reader->sync->queue, &reader->loss);
	look_ahead(reader);
	return reader->its_entry ? reader->its_entry : &reader->loss.header;
}

static void finish_record(struct oprofile_reader *reader)
{
	if (reader->record == &reader->progress.header)
		reader->horizon = 0;
	if (reader->its_ring)
		oprofile_ring_consume(reader->its_ring);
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
}
