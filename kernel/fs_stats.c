// SPDX-License-Identifier: GPL-2.0-or-later
// The files under stats/.
#include "fs.h"

struct stat_file {
	const char *name;
	enum oprofile_stat stat;
};

static const struct stat_file cpu_files[] = {
	{ "sample_received", OPROFILE_SAMPLE_RECEIVED },
	{ "sample_lost_overflow", OPROFILE_SAMPLE_LOST_OVERFLOW },
	{ "sample_invalid_eip", OPROFILE_SAMPLE_INVALID_EIP },
	{ "sample_idle", OPROFILE_SAMPLE_IDLE },
	{ "backtrace_aborted", OPROFILE_BACKTRACE_ABORTED },
	{ "throttled", OPROFILE_THROTTLED },
	{ "buffer_bytes", OPROFILE_BUFFER_BYTES },
};

static const struct stat_file total_files[] = {
	{ "event_lost_overflow", OPROFILE_EVENT_LOST_OVERFLOW },
	{ "cookie_lost_overflow", OPROFILE_COOKIE_LOST_OVERFLOW },
	{ "switch_lost_overflow", OPROFILE_SWITCH_LOST_OVERFLOW },
};

// The original dropped samples for these causes, and scripts look. This driver passes them on.
static const char *const zero_files[] = { "sample_lost_no_mapping", "bt_lost_no_mapping",
					  "sample_lost_no_mm" };

static ssize_t read_count(struct file *file, char __user *out, size_t room, loff_t *position)
{
	const u64 *count = file_inode(file)->i_private;

	return oprofilefs_read_number(count ? READ_ONCE(*count) : 0, out, room, position);
}

static const struct file_operations count_operations = {
	.owner = THIS_MODULE,
	.read = read_count,
	.llseek = default_llseek,
};

static ssize_t read_total(struct file *file, char __user *out, size_t room, loff_t *position)
{
	const struct stat_file *which = file_inode(file)->i_private;
	u64 total = oprofile_total(oprofile_driver_of(file_inode(file))->stats, which->stat);

	return oprofilefs_read_number(total, out, room, position);
}

static const struct file_operations total_operations = {
	.owner = THIS_MODULE,
	.read = read_total,
	.llseek = default_llseek,
};

static bool add_cpu_directory(struct dentry *parent, int cpu, struct oprofile_stats *stats)
{
	struct dentry *directory;
	char name[16];

	snprintf(name, sizeof(name), "cpu%d", cpu);
	directory = oprofilefs_add_directory(parent, name);
	for (size_t i = 0; i < ARRAY_SIZE(cpu_files); i++)
		if (!oprofilefs_add_file(directory, cpu_files[i].name, 0444, &count_operations,
					 &stats->counts[cpu_files[i].stat]))
			return false;
	return true;
}

bool oprofilefs_add_stats(struct dentry *root, struct oprofile_driver *driver)
{
	struct dentry *stats = oprofilefs_add_directory(root, "stats");
	int cpu;

	for_each_possible_cpu(cpu)
		if (!add_cpu_directory(stats, cpu, per_cpu_ptr(driver->stats, cpu)))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(total_files); i++)
		if (!oprofilefs_add_file(stats, total_files[i].name, 0444, &total_operations,
					 (void *)&total_files[i]))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(zero_files); i++)
		if (!oprofilefs_add_file(stats, zero_files[i], 0444, &count_operations, NULL))
			return false;
	return oprofilefs_add_file(stats, "cookies", 0444, &count_operations,
				   &driver->cookies.count);
}
