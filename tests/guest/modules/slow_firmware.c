// SPDX-License-Identifier: GPL-2.0-or-later
// A driver that asks for the firmware whose name is written to one of its parameters, and so
// outside any probe or initcall.
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/firmware.h>
#include <linux/module.h>

static struct device *device;
static DECLARE_COMPLETION(is_loaded);

static int fetch_now(const char *name, const struct kernel_param *parameter)
{
	const struct firmware *firmware;
	int err = firmware_request_nowarn(&firmware, name, device);

	release_firmware(firmware);
	return err;
}

static void load_into_device(const struct firmware *firmware, void *context)
{
	msleep(200);
	release_firmware(firmware);
	complete(&is_loaded);
}

static int fetch_in_background(const char *name, const struct kernel_param *parameter)
{
	int err = request_firmware_nowait(THIS_MODULE, true, name, device, GFP_KERNEL, NULL,
					  load_into_device);

	if (!err)
		wait_for_completion(&is_loaded);
	return err;
}

module_param_call(now, fetch_now, NULL, NULL, 0200);
module_param_call(in_background, fetch_in_background, NULL, NULL, 0200);

static int __init slow_firmware_init(void)
{
	device = root_device_register(KBUILD_MODNAME);
	return PTR_ERR_OR_ZERO(device);
}
module_init(slow_firmware_init);

static void __exit slow_firmware_exit(void)
{
	root_device_unregister(device);
}
module_exit(slow_firmware_exit);

MODULE_DESCRIPTION("A driver that waits for firmware, for tests of oprofile");
MODULE_LICENSE("GPL");
