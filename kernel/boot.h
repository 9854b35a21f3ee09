/* SPDX-License-Identifier: GPL-2.0-or-later */
// The module's parameters, which start a run as it loads, for a daemon to collect later.
#ifndef OPROFILE_BOOT_H
#define OPROFILE_BOOT_H

#include "driver.h"

// Starts nothing unless the parameters ask for it. Release it even if this fails.
int oprofile_boot_init(struct oprofile_driver *driver);
void oprofile_boot_release(struct oprofile_driver *driver);

#endif
