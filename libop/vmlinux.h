// Whether a file given as --vmlinux can name the kernel that ran.
#pragma once

#include "libop/identity.h"
#include "libutil/error.h"

/** For a path as it is typed: one that names no file is a slip, and so an error. */
struct op_error *op_vmlinux_must_exist(const char *path);
/** NULL if it can. Otherwise the cause, with the right file in the remedy. */
struct op_error *op_vmlinux_check(const char *path, const struct op_build_id *kernel,
				  const char *release);
