// SPDX-License-Identifier: GPL-2.0-or-later
// The files `buffer` and `cookie`.
#include <linux/poll.h>
#include <linux/uaccess.h>

#include "fs.h"

// A blocking reader gets a pass at least this often.
#define LONGEST_WAIT HZ

static int open_for_root(struct inode *inode, struct file *file)
{
	return capable(CAP_SYS_ADMIN) ? nonseekable_open(inode, file) : -EPERM;
}

static int open_buffer(struct inode *inode, struct file *file)
{
	struct oprofile_driver *driver = oprofile_driver_of(inode);
	// A stray `echo >buffer` must not become the reader, whose leaving ends the run.
	int err = file->f_mode & FMODE_WRITE ? -EINVAL : open_for_root(inode, file);

	if (err || mutex_lock_killable(&driver->lock))
		return err ? err : -EINTR;
	if (driver->reader)
		err = -EBUSY;
	else
		WRITE_ONCE(driver->reader, current->tgid);
	mutex_unlock(&driver->lock);
	return err;
}

static int close_buffer(struct inode *inode, struct file *file)
{
	struct oprofile_driver *driver = oprofile_driver_of(inode);

	mutex_lock(&driver->lock);
	oprofile_driver_drop_run(driver);
	WRITE_ONCE(driver->reader, 0);
	mutex_unlock(&driver->lock);
	return 0;
}

// -EAGAIN if there is no run, or if a new pass would have to begin and is not due.
static ssize_t try_read(struct oprofile_driver *driver, char __user *out, size_t room, bool is_due)
{
	ssize_t result = -EAGAIN;
	struct oprofile_run *run;

	if (mutex_lock_killable(&driver->lock))
		return -EINTR;
	run = driver->run;
	if (!run) {
		WRITE_ONCE(driver->bell.has_rung, false);
	} else if (run->was_read_out) {
		result = 0;
	} else if (is_due || run->has_ended || oprofile_reader_is_in_pass(&run->reader)) {
		oprofile_hooks_report_misses(&run->hooks);
		result = oprofile_reader_read(&run->reader, out, room);
		run->was_read_out = run->has_ended && !oprofile_reader_is_in_pass(&run->reader);
	}
	mutex_unlock(&driver->lock);
	return result;
}

static ssize_t read_buffer(struct file *file, char __user *out, size_t room, loff_t *position)
{
	struct oprofile_driver *driver = oprofile_driver_of(file_inode(file));
	bool may_wait = !(file->f_flags & O_NONBLOCK);
	ssize_t result = try_read(driver, out, room, !may_wait);

	while (result == -EAGAIN && may_wait) {
		if (wait_event_interruptible_timeout(driver->bell.sleepers,
						     READ_ONCE(driver->bell.has_rung),
						     LONGEST_WAIT) < 0)
			return -ERESTARTSYS;
		result = try_read(driver, out, room, true);
	}
	return result;
}

static __poll_t poll_buffer(struct file *file, poll_table *table)
{
	struct oprofile_bell *bell = &oprofile_driver_of(file_inode(file))->bell;

	poll_wait(file, &bell->sleepers, table);
	return READ_ONCE(bell->has_rung) ? EPOLLIN | EPOLLRDNORM : 0;
}

static long settle(struct file *file, unsigned int command, unsigned long argument)
{
	u64 time;

	if (command != OPROFILE_SETTLE)
		return -ENOTTY;
	if (copy_from_user(&time, (const void __user *)argument, sizeof(time)))
		return -EFAULT;
	oprofile_cookies_settle(&oprofile_driver_of(file_inode(file))->cookies, time);
	return 0;
}

static const struct file_operations buffer_operations = {
	.owner = THIS_MODULE,
	.open = open_buffer,
	.release = close_buffer,
	.read = read_buffer,
	.poll = poll_buffer,
	.unlocked_ioctl = settle,
};

static long open_cookie(struct file *file, unsigned int command, unsigned long argument)
{
	u64 id;

	if (command != OPROFILE_OPEN_COOKIE)
		return -ENOTTY;
	if (copy_from_user(&id, (const void __user *)argument, sizeof(id)))
		return -EFAULT;
	return oprofile_cookie_open(&oprofile_driver_of(file_inode(file))->cookies, id);
}

static const struct file_operations cookie_operations = {
	.owner = THIS_MODULE,
	.open = open_for_root,
	.unlocked_ioctl = open_cookie,
};

bool oprofilefs_add_stream(struct dentry *root)
{
	return oprofilefs_add_file(root, "buffer", 0400, &buffer_operations, NULL) &&
	       oprofilefs_add_file(root, "cookie", 0400, &cookie_operations, NULL);
}
