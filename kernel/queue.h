/* SPDX-License-Identifier: GPL-2.0-or-later */
// The event buffer: all records but samples, in the order of their times. Not for NMIs.
#ifndef OPROFILE_QUEUE_H
#define OPROFILE_QUEUE_H

#include <linux/spinlock.h>

#include "bell.h"
#include "stats.h"
#include "stream.h"

struct oprofile_queue {
	spinlock_t lock; // For the records and the counts below.
	struct list_head records;
	size_t bytes;
	u64 lost, lost_since;

	size_t limit, wake_at;
	gfp_t gfp; // How those who add to it may allocate.
	struct oprofile_stats __percpu *stats;
	struct oprofile_bell *bell;
};

// Zeroed, with its type and size set. NULL when out of memory.
void *oprofile_record_new(enum oprofile_record_type type, size_t size, gfp_t gfp);
void oprofile_record_free(struct oprofile_record *record);

// Into a tail that was sized for it.
static inline void oprofile_put_text(void *out, const char *text)
{
	memcpy(out, text, strlen(text) + 1);
}

// Set the last five members first.
void oprofile_queue_init(struct oprofile_queue *queue);
void oprofile_queue_release(struct oprofile_queue *queue);

// Takes the record, and sets its time. NULL stands for one that could not be made.
void oprofile_queue_add(struct oprofile_queue *queue, void *record);
// Move all of `earlier` to the front, as of `time`. It does not count toward the limit.
void oprofile_queue_prepend(struct oprofile_queue *queue, struct oprofile_queue *earlier, u64 time);

// U64_MAX if it is empty.
u64 oprofile_queue_next_time(struct oprofile_queue *queue);
// Of a queue that is not empty. Gives a record to free, or NULL after filling in `loss`.
struct oprofile_record *oprofile_queue_take(struct oprofile_queue *queue,
					    struct oprofile_lost *loss);

#endif
