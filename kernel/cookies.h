/* SPDX-License-Identifier: GPL-2.0-or-later */
// A cookie holds a mapped file for the reader, who may ask for it after the mapping is gone.
//
// While something else holds the file too, that costs nothing. Once the cookie is its last holder,
// it would keep a filesystem busy, so it goes as soon as the reader has dealt with all that came
// before. It goes sooner if the reader has opened it for every record that named it.
#ifndef OPROFILE_COOKIES_H
#define OPROFILE_COOKIES_H

#include <linux/fs.h>

#include "stats.h"

#define OPROFILE_COOKIE_BUCKET_BITS 11

struct oprofile_cookies {
	spinlock_t lock; // For the members below.
	struct hlist_head buckets[1 << OPROFILE_COOKIE_BUCKET_BITS];
	struct list_head orphans; // Oldest first.
	u64 count, limit;
	u64 last_serial;
	u64 next_search;
	struct oprofile_stats __percpu *stats;
};

void oprofile_cookies_init(struct oprofile_cookies *cookies, struct oprofile_stats __percpu *stats);
// Nothing may be adding meanwhile.
void oprofile_cookies_clear(struct oprofile_cookies *cookies);

// The cookie for one more record about `file`. 0 if there is no room.
u64 oprofile_cookie_for(struct oprofile_cookies *cookies, struct file *file, gfp_t gfp);
// A new O_PATH descriptor, or -ESTALE.
int oprofile_cookie_open(struct oprofile_cookies *cookies, u64 id);

// Note which files nothing else holds any more. With many cookies, it skips most calls,
void oprofile_cookies_find_orphans(struct oprofile_cookies *cookies);
// but not the one after this.
void oprofile_cookies_hurry(struct oprofile_cookies *cookies);
// Let go of those that were found by `time`.
void oprofile_cookies_settle(struct oprofile_cookies *cookies, u64 time);

// Its path as the process knows it, and not that of a layer below an overlay.
const struct path *oprofile_path_of(struct file *file);

#endif
