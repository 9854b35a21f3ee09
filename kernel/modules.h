/* SPDX-License-Identifier: GPL-2.0-or-later */
// Records of kernel modules. They bring their symbols, as a module may be gone when they are read.
#ifndef OPROFILE_MODULES_H
#define OPROFILE_MODULES_H

#include <linux/module.h>

#include "sync.h"

// From a module notifier.
void oprofile_sync_module(struct oprofile_sync *sync, struct module *module,
			  enum module_state state);
// May sleep.
int oprofile_sync_loaded_modules(struct oprofile_sync *sync);

#endif
