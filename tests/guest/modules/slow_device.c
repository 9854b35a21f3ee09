// SPDX-License-Identifier: GPL-2.0-or-later
// A driver that sleeps for at least 300 ms in its init function, and 500 ms as it probes its
// device. It asks for more, since msleep() counts ticks, which come late under emulation.
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/platform_device.h>

static int slow_probe(struct platform_device *device)
{
	msleep(550);
	return 0;
}

static struct platform_driver driver = { .probe = slow_probe, .driver.name = KBUILD_MODNAME };
static struct platform_device *device;

static int __init slow_init(void)
{
	int err;

	msleep(350);
	device = platform_device_register_simple(KBUILD_MODNAME, PLATFORM_DEVID_NONE, NULL, 0);
	if (IS_ERR(device))
		return PTR_ERR(device);
	err = platform_driver_register(&driver);
	if (err)
		platform_device_unregister(device);
	return err;
}
module_init(slow_init);

static void __exit slow_exit(void)
{
	platform_driver_unregister(&driver);
	platform_device_unregister(device);
}
module_exit(slow_exit);

MODULE_DESCRIPTION("A slow driver, for tests of oprofile");
MODULE_LICENSE("GPL");
