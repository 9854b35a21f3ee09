/* SPDX-License-Identifier: GPL-2.0-or-later */
// Sync tells the reader of tasks, mappings and kernel code, each as it changes. So a sample needs
// no look-up: whatever it and its callers lie in was announced, with a cookie, before it could run.
#ifndef OPROFILE_SYNC_H
#define OPROFILE_SYNC_H

#include "cookies.h"
#include "queue.h"

// Where its records go.
struct oprofile_sync {
	struct oprofile_queue queue;
	struct oprofile_cookies *cookies;
};

// A BPF function, or kernel code that is freed.
static inline void oprofile_sync_code(struct oprofile_sync *sync, enum oprofile_record_type type,
				      const void *start, u32 size, const char *name)
{
	struct oprofile_code *record =
		oprofile_record_new(type, sizeof(*record) + strlen(name) + 1, sync->queue.gfp);

	if (record) {
		record->start = (unsigned long)start;
		record->size = size;
		oprofile_put_text(record + 1, name);
	}
	oprofile_queue_add(&sync->queue, record);
}

#endif
