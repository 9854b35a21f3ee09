/* SPDX-License-Identifier: GPL-2.0-or-later */
// Merges a run's buffers into one stream of bytes. It goes in passes: each reads the clock, gives
// the records up to that time in their order, and ends with progress.
#ifndef OPROFILE_READER_H
#define OPROFILE_READER_H

#include "sampler.h"
#include "sync.h"

struct oprofile_head {
	u64 time; // Of the oldest record in a CPU's ring, or U64_MAX.
	unsigned int cpu;
};

struct oprofile_reader {
	struct oprofile_sampler *sampler;
	struct oprofile_sync *sync;

	u64 horizon; // Of the pass under way, or 0.
	u64 next_event;
	// A tournament: the CPUs are from nr_cpu_ids on, and node n has the earlier of 2n and 2n+1.
	struct oprofile_head *heads;

	const struct oprofile_record *record; // The one being copied out, or NULL.
	u32 copied;
	struct oprofile_ring *its_ring;
	struct oprofile_record *its_entry;

	struct oprofile_lost loss;
	u64 told_switch_losses;
	bool was_paused, owes_gap; // While switches are not recorded, each pass begins with a gap.
	struct oprofile_progress progress;
	u64 times_read_at;
};

static inline bool oprofile_reader_is_in_pass(const struct oprofile_reader *reader)
{
	return reader->horizon;
}

// Set its sampler and sync first. It may be released even if this fails.
int oprofile_reader_init(struct oprofile_reader *reader);
// Goes on with a pass, or begins one. Stops short at its end.
ssize_t oprofile_reader_read(struct oprofile_reader *reader, char __user *out, size_t room);
void oprofile_reader_release(struct oprofile_reader *reader);

#endif
