// SPDX-License-Identifier: GPL-2.0-or-later
// The files of oprofilefs that set up, start and stop sampling.
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "arch.h"
#include "fs.h"

struct limits {
	const char *name;
	size_t offset;
	u64 least, most;
};

#define SETTING(member, least, most)                                             \
	{                                                                        \
#member, offsetof(struct oprofile_settings, member), least, most \
	}
#define COUNTER_SETTING(member, least, most)                                             \
	{                                                                                \
#member, offsetof(struct oprofile_counter_settings, member), least, most \
	}

static const struct limits settings[] = {
	SETTING(buffer_size, 512, SZ_1G / sizeof(u64)),
	SETTING(buffer_watershed, 0, SZ_1G / sizeof(u64)),
	SETTING(cpu_buffer_size, 16, SZ_1G / OPROFILE_STACK_SAMPLE_BYTES),
	SETTING(backtrace_depth, 0, U32_MAX),
	SETTING(stack_bytes, 64, OPROFILE_MOST_STACK_BYTES),
	SETTING(cookie_limit, 0, SZ_1M),
	SETTING(off_cpu, 0, 1),
};

static const struct limits counter_settings[] = {
	COUNTER_SETTING(enabled, 0, 1),	       COUNTER_SETTING(type, 0, PERF_TYPE_RAW),
	COUNTER_SETTING(event, 0, U32_MAX),    COUNTER_SETTING(count, 1, 1ULL << 48),
	COUNTER_SETTING(unit_mask, 0, U8_MAX), COUNTER_SETTING(extra, 0, U64_MAX),
	COUNTER_SETTING(config1, 0, U64_MAX),  COUNTER_SETTING(precise, 0, 3),
	COUNTER_SETTING(kernel, 0, 1),	       COUNTER_SETTING(user, 0, 1),
};

// Decimal, or hex after 0x, with any white space around it.
static int parse_number(const struct file *file, const char __user *in, size_t size, u64 least,
			u64 most, u64 *ret)
{
	char text[48] = "", *digits;

	// The opener's right, so that nobody can have a privileged program write for them.
	if (!file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	if (size >= sizeof(text))
		return -EINVAL;
	if (copy_from_user(text, in, size))
		return -EFAULT;
	digits = strim(text);
	if (kstrtou64(digits, strncasecmp(digits, "0x", 2) ? 10 : 16, ret))
		return -EINVAL;
	return *ret >= least && *ret <= most ? 0 : -EINVAL;
}

static const struct limits *limits_of(const struct oprofile_driver *driver, const void *value)
{
	const void *counters = driver->settings.counters;
	const struct limits *limits = value < counters ? settings : counter_settings;
	size_t offset = value < counters ?
				value - (const void *)&driver->settings :
				(value - counters) % sizeof(struct oprofile_counter_settings);

	while (limits->offset != offset)
		limits++;
	return limits;
}

static ssize_t read_setting(struct file *file, char __user *out, size_t room, loff_t *position)
{
	const u64 *value = file_inode(file)->i_private;

	return oprofilefs_read_number(READ_ONCE(*value), out, room, position);
}

static ssize_t write_setting(struct file *file, const char __user *in, size_t size,
			     loff_t *position)
{
	struct oprofile_driver *driver = oprofile_driver_of(file_inode(file));
	u64 *value = file_inode(file)->i_private, number;
	const struct limits *limits = limits_of(driver, value);
	int err = parse_number(file, in, size, limits->least, limits->most, &number);

	if (err || mutex_lock_killable(&driver->lock))
		return err ? err : -EINTR;
	if (oprofile_driver_is_busy(driver))
		err = -EBUSY;
	else
		WRITE_ONCE(*value, number);
	mutex_unlock(&driver->lock);
	return err ? err : size;
}

static const struct file_operations setting_operations = {
	.owner = THIS_MODULE,
	.read = read_setting,
	.write = write_setting,
	.llseek = default_llseek,
};

// A file that shows a number of the driver's, and may act on one that is written.
struct control {
	const char *name;
	u64 (*get)(struct oprofile_driver *driver);
	int (*set)(struct oprofile_driver *driver, u64 number);
	u64 least, most;
};

static u64 get_enable(struct oprofile_driver *driver)
{
	return READ_ONCE(driver->is_enabled);
}

static int set_enable(struct oprofile_driver *driver, u64 number)
{
	int err = 0;

	if (mutex_lock_killable(&driver->lock))
		return -EINTR;
	if (number)
		err = oprofile_driver_enable(driver);
	else
		oprofile_driver_disable(driver);
	mutex_unlock(&driver->lock);
	return err;
}

static u64 get_dump(struct oprofile_driver *driver)
{
	return READ_ONCE(driver->bell.has_rung);
}

static int set_dump(struct oprofile_driver *driver, u64 number)
{
	oprofile_cookies_hurry(&driver->cookies);
	oprofile_bell_ring(&driver->bell);
	return 0;
}

static u64 get_version(struct oprofile_driver *driver)
{
	return OPROFILE_STREAM_VERSION;
}

static int check_version(struct oprofile_driver *driver, u64 number)
{
	if (number == OPROFILE_STREAM_VERSION)
		return 0;
	pr_warn_ratelimited("refusing %s, of stream version %llu: this module has version %d\n",
			    current->comm, number, OPROFILE_STREAM_VERSION);
	return -EINVAL;
}

static u64 get_pointer_size(struct oprofile_driver *driver)
{
	return sizeof(void *);
}

static u64 get_reader(struct oprofile_driver *driver)
{
	return READ_ONCE(driver->reader);
}

static u64 get_counters_by_nmi(struct oprofile_driver *driver)
{
	return driver->has_counters && oprofile_arch_counters_use_nmi();
}

static u64 get_timer_by_nmi(struct oprofile_driver *driver)
{
	return !!READ_ONCE(driver->nmi_timer);
}

static u64 get_boot(struct oprofile_driver *driver)
{
	return READ_ONCE(driver->holds_boot);
}

static const struct control controls[] = {
	{ "enable", get_enable, set_enable, 0, 1 },
	{ "dump", get_dump, set_dump, 1, 1 },
	{ "stream_version", get_version, check_version, 0, U32_MAX },
	{ "pointer_size", get_pointer_size },
	{ "reader", get_reader },
	{ "boot", get_boot },
	{ "counters_by_nmi", get_counters_by_nmi },
	{ "timer_by_nmi", get_timer_by_nmi },
};

static ssize_t read_control(struct file *file, char __user *out, size_t room, loff_t *position)
{
	const struct control *control = file_inode(file)->i_private;

	return oprofilefs_read_number(control->get(oprofile_driver_of(file_inode(file))), out, room,
				      position);
}

static ssize_t write_control(struct file *file, const char __user *in, size_t size,
			     loff_t *position)
{
	const struct control *control = file_inode(file)->i_private;
	u64 number;
	int err = control->set ?
			  parse_number(file, in, size, control->least, control->most, &number) :
			  -EINVAL;

	err = err ? err : control->set(oprofile_driver_of(file_inode(file)), number);
	return err ? err : size;
}

static const struct file_operations control_operations = {
	.owner = THIS_MODULE,
	.read = read_control,
	.write = write_control,
	.llseek = default_llseek,
};

static ssize_t read_cpu_type(struct file *file, char __user *out, size_t room, loff_t *position)
{
	bool has_counters = oprofile_driver_of(file_inode(file))->has_counters;
	char text[32];

	return simple_read_from_buffer(
		out, room, position, text,
		scnprintf(text, sizeof(text), "%s\n",
			  has_counters ? oprofile_arch_cpu_type() : "timer"));
}

static const struct file_operations cpu_type_operations = {
	.owner = THIS_MODULE,
	.read = read_cpu_type,
	.llseek = default_llseek,
};

static bool add_settings(struct dentry *parent, void *values, const struct limits *limits,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!oprofilefs_add_file(parent, limits[i].name, 0644, &setting_operations,
					 values + limits[i].offset))
			return false;
	return true;
}

bool oprofilefs_add_controls(struct dentry *root, struct oprofile_driver *driver)
{
	for (size_t i = 0; i < ARRAY_SIZE(controls); i++)
		if (!oprofilefs_add_file(root, controls[i].name, controls[i].set ? 0644 : 0444,
					 &control_operations, (void *)&controls[i]))
			return false;
	for (unsigned int i = 0; i < OPROFILE_COUNTERS; i++) {
		char name[8];

		snprintf(name, sizeof(name), "%u", i);
		if (!add_settings(oprofilefs_add_directory(root, name),
				  &driver->settings.counters[i], counter_settings,
				  ARRAY_SIZE(counter_settings)))
			return false;
	}
	return add_settings(root, &driver->settings, settings, ARRAY_SIZE(settings)) &&
	       oprofilefs_add_file(root, "cpu_type", 0444, &cpu_type_operations, NULL);
}
