// SPDX-License-Identifier: GPL-2.0-or-later
#include "cookies.h"

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/slab.h>

// With more cookies than this, searches are spaced out, so as to cost a bounded share of a CPU.
#define FEW_COOKIES 1024
#define PAUSE_FOR_EACH_COOKIE (5 * NSEC_PER_USEC)

struct cookie {
	struct hlist_node in_bucket;
	struct list_head in_orphans;
	struct file *file;
	u64 id; // Its low bits are its bucket, so one table serves both look-ups.
	u64 orphaned_at;
	unsigned long unopened; // The records that name it, less the times it was opened.
};

const struct path *oprofile_path_of(struct file *file)
{
#ifdef HAVE_FILE_USER_PATH
	return file_user_path(file);
#else
	return &file->f_path;
#endif
}

void oprofile_cookies_init(struct oprofile_cookies *cookies, struct oprofile_stats __percpu *stats)
{
	spin_lock_init(&cookies->lock);
	INIT_LIST_HEAD(&cookies->orphans);
	cookies->stats = stats;
}

static struct hlist_head *bucket_of(struct oprofile_cookies *cookies, u64 id)
{
	return &cookies->buckets[id % ARRAY_SIZE(cookies->buckets)];
}

static struct cookie *add(struct oprofile_cookies *cookies, struct file *file, u32 bucket,
			  struct cookie *cookie)
{
	*cookie = (struct cookie){
		.file = get_file(file),
		.id = ++cookies->last_serial << OPROFILE_COOKIE_BUCKET_BITS | bucket,
	};
	INIT_LIST_HEAD(&cookie->in_orphans);
	hlist_add_head(&cookie->in_bucket, bucket_of(cookies, bucket));
	cookies->count++;
	return cookie;
}

u64 oprofile_cookie_for(struct oprofile_cookies *cookies, struct file *file, gfp_t gfp)
{
	struct cookie *spare = kmalloc(sizeof(*spare), gfp | __GFP_NOWARN), *cookie;
	u32 bucket = hash_ptr(file, OPROFILE_COOKIE_BUCKET_BITS);
	unsigned long flags;
	u64 id = 0;

	spin_lock_irqsave(&cookies->lock, flags);
	hlist_for_each_entry(cookie, bucket_of(cookies, bucket), in_bucket)
		if (cookie->file == file)
			break;
	if (!cookie && spare && cookies->count < cookies->limit) {
		cookie = add(cookies, file, bucket, spare);
		spare = NULL;
	}
	if (cookie) {
		cookie->unopened++;
		id = cookie->id;
	}
	spin_unlock_irqrestore(&cookies->lock, flags);
	kfree(spare);
	if (!id)
		oprofile_count(cookies->stats, OPROFILE_COOKIE_LOST_OVERFLOW);
	return id;
}

// fput() never sleeps: it leaves the real work for the return to user mode.
static void drop(struct oprofile_cookies *cookies, struct cookie *cookie)
{
	hlist_del(&cookie->in_bucket);
	list_del(&cookie->in_orphans);
	cookies->count--;
	fput(cookie->file);
	kfree(cookie);
}

static bool take_path(struct oprofile_cookies *cookies, u64 id, struct path *ret)
{
	struct cookie *cookie;
	bool is_found = false;

	spin_lock_irq(&cookies->lock);
	hlist_for_each_entry(cookie, bucket_of(cookies, id), in_bucket) {
		if (cookie->id != id)
			continue;
		is_found = true;
		*ret = *oprofile_path_of(cookie->file);
		path_get(ret);
		if (!--cookie->unopened)
			drop(cookies, cookie);
		break;
	}
	spin_unlock_irq(&cookies->lock);
	return is_found;
}

int oprofile_cookie_open(struct oprofile_cookies *cookies, u64 id)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *file = ERR_PTR(-ESTALE);
	struct path path;

	if (fd < 0)
		return fd;
	if (take_path(cookies, id, &path)) {
		// O_PATH asks nothing of the filesystem, so this cannot hang.
		file = dentry_open(&path, O_PATH, current_cred());
		path_put(&path);
	}
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}

static void visit_all(struct oprofile_cookies *cookies,
		      void (*visit)(struct oprofile_cookies *cookies, struct cookie *cookie))
{
	for (size_t i = 0; i < ARRAY_SIZE(cookies->buckets); i++) {
		struct hlist_node *next;
		struct cookie *cookie;

		if (hlist_empty(&cookies->buckets[i]))
			continue;
		spin_lock_irq(&cookies->lock);
		hlist_for_each_entry_safe(cookie, next, &cookies->buckets[i], in_bucket)
			visit(cookies, cookie);
		spin_unlock_irq(&cookies->lock);
	}
}

void oprofile_cookies_clear(struct oprofile_cookies *cookies)
{
	visit_all(cookies, drop);
}

static void note_if_orphan(struct oprofile_cookies *cookies, struct cookie *cookie)
{
	if (cookie->orphaned_at || file_count(cookie->file) > 1)
		return;
	cookie->orphaned_at = ktime_get_mono_fast_ns();
	list_add_tail(&cookie->in_orphans, &cookies->orphans);
}

void oprofile_cookies_find_orphans(struct oprofile_cookies *cookies)
{
	u64 now = ktime_get_ns(), count = READ_ONCE(cookies->count);

	if (count > FEW_COOKIES && now < READ_ONCE(cookies->next_search))
		return;
	WRITE_ONCE(cookies->next_search, now + count * PAUSE_FOR_EACH_COOKIE);
	visit_all(cookies, note_if_orphan);
}

void oprofile_cookies_hurry(struct oprofile_cookies *cookies)
{
	WRITE_ONCE(cookies->next_search, 0);
}

void oprofile_cookies_settle(struct oprofile_cookies *cookies, u64 time)
{
	for (bool is_due = true; is_due;) {
		struct cookie *oldest;

		spin_lock_irq(&cookies->lock);
		oldest = list_first_entry_or_null(&cookies->orphans, struct cookie, in_orphans);
		is_due = oldest && oldest->orphaned_at <= time;
		if (is_due)
			drop(cookies, oldest);
		spin_unlock_irq(&cookies->lock);
	}
}
