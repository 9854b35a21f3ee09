// SPDX-License-Identifier: GPL-2.0-or-later
#include "queue.h"

#include <linux/slab.h>
#include <linux/timekeeping.h>

struct entry {
	struct list_head link;
	size_t charge;
	struct oprofile_record record; // The rest of it follows.
};

static struct entry *entry_of(void *record)
{
	return container_of(record, struct entry, record);
}

void *oprofile_record_new(enum oprofile_record_type type, size_t size, gfp_t gfp)
{
	size_t padded = round_up(size, 8), total = offsetof(struct entry, record) + padded;
	struct entry *entry = gfpflags_allow_blocking(gfp) ? kvzalloc(total, gfp | __GFP_NOWARN) :
							     kzalloc(total, gfp | __GFP_NOWARN);

	if (!entry)
		return NULL;
	entry->charge = total;
	entry->record = (struct oprofile_record){ .type = type, .size = padded };
	return (u8 *)entry + offsetof(struct entry, record);
}

void oprofile_record_free(struct oprofile_record *record)
{
	if (record)
		kvfree(entry_of(record));
}

void oprofile_queue_init(struct oprofile_queue *queue)
{
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->records);
}

void oprofile_queue_release(struct oprofile_queue *queue)
{
	struct entry *entry, *next;

	list_for_each_entry_safe(entry, next, &queue->records, link)
		kvfree(entry);
	INIT_LIST_HEAD(&queue->records);
}

// After one loss all are dropped until the reader has heard of it, so that there is a single gap.
void oprofile_queue_add(struct oprofile_queue *queue, void *record)
{
	bool is_added, is_due;
	unsigned long flags;
	u64 now;

	spin_lock_irqsave(&queue->lock, flags);
	now = ktime_get_mono_fast_ns();
	is_added = record && !queue->lost && queue->bytes < queue->limit;
	if (is_added) {
		struct entry *entry = entry_of(record);

		entry->record.time = now;
		queue->bytes += entry->charge;
		list_add_tail(&entry->link, &queue->records);
	} else if (!queue->lost++) {
		queue->lost_since = now;
	}
	is_due = queue->bytes >= queue->wake_at || queue->lost;
	spin_unlock_irqrestore(&queue->lock, flags);

	if (!is_added) {
		oprofile_count(queue->stats, OPROFILE_EVENT_LOST_OVERFLOW);
		oprofile_record_free(record);
	}
	if (is_due)
		oprofile_bell_ring(queue->bell);
}

void oprofile_queue_prepend(struct oprofile_queue *queue, struct oprofile_queue *earlier, u64 time)
{
	struct entry *entry;

	list_for_each_entry(entry, &earlier->records, link) {
		entry->record.time = time;
		entry->charge = 0;
	}
	spin_lock_irq(&queue->lock);
	list_splice_init(&earlier->records, &queue->records);
	spin_unlock_irq(&queue->lock);
}

u64 oprofile_queue_next_time(struct oprofile_queue *queue)
{
	struct entry *entry;
	u64 time;

	spin_lock_irq(&queue->lock);
	entry = list_first_entry_or_null(&queue->records, struct entry, link);
	time = entry ? entry->record.time : queue->lost ? queue->lost_since : U64_MAX;
	spin_unlock_irq(&queue->lock);
	return time;
}

struct oprofile_record *oprofile_queue_take(struct oprofile_queue *queue,
					    struct oprofile_lost *loss)
{
	struct entry *entry;

	spin_lock_irq(&queue->lock);
	entry = list_first_entry_or_null(&queue->records, struct entry, link);
	if (entry) {
		list_del(&entry->link);
		queue->bytes -= entry->charge;
	} else {
		*loss = (struct oprofile_lost){ { OPROFILE_LOST, sizeof(*loss), queue->lost_since },
						queue->lost };
		queue->lost = 0;
	}
	spin_unlock_irq(&queue->lock);
	return entry ? &entry->record : NULL;
}
