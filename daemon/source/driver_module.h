// Loads and unloads oprofile.ko, and reads and writes the files of oprofilefs.
#pragma once

#include "libutil/error.h"

#define OP_DRIVER_DIR "/dev/oprofile"
#define OP_DRIVER_PARAMETERS "/sys/module/oprofile/parameters"

/** Load it and mount oprofilefs, if need be. The code ENODEV means that there is none to be had. */
struct op_error *op_driver_load(void);
/** Unmount and unload it. That it is not loaded is no error. */
struct op_error *op_driver_unload(void);

/** `name` is under OP_DRIVER_DIR. */
struct op_error *op_driver_get(const char *name, uint64_t *ret);
struct op_error *op_driver_set(const char *name, uint64_t value);
/** A new O_PATH descriptor for the cookie's file, or -1. */
int op_driver_open_cookie(uint64_t cookie);
/** Become its reader, who never blocks. */
struct op_error *op_driver_open_buffer(int *ret);
/** Whether the run that began with the boot waits for a reader. If so, oprofilefs is mounted. */
bool op_driver_holds_boot(void);
