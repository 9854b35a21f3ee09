/* SPDX-License-Identifier: GPL-2.0-or-later */
// Merges a run's buffers into one stream of bytes. It goes in passes: each reads the clock, gives
// the records up to that time, each sample after what came before it, and ends with progress.
#ifndef OPROFILE_READER_H
#define OPROFILE_READER_H

#include "sampler.h"
#include "sync.h"

struct oprofile_reader {
	struct oprofile_sampler *sampler;
	struct oprofile_sync *sync;

	u64 horizon;	   // Of the pass under way, or 0.
	u64 samples_until; // The next event's time, or the horizon.
	bool has_event;
	unsigned int cpu;    // Whose samples are next.
	u64 earliest_sample; // Of those that the last round of the CPUs left.

	const struct oprofile_record *record; // The one being copied out, or NULL.
	u32 copied;
	struct oprofile_ring *its_ring;
	struct oprofile_record *its_entry;

	struct oprofile_lost loss;
	struct oprofile_progress progress;
	u64 times_read_at;
};

static inline bool oprofile_reader_is_in_pass(const struct oprofile_reader *reader)
{
	return reader->horizon;
}

// Goes on with a pass, or begins one. Stops short at its end.
ssize_t oprofile_reader_read(struct oprofile_reader *reader, char __user *out, size_t room);
void oprofile_reader_release(struct oprofile_reader *reader);

#endif
