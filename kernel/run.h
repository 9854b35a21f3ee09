/* SPDX-License-Identifier: GPL-2.0-or-later */
// A sampling run. It owns the buffers and the cookies, and needs no reader to begin.
#ifndef OPROFILE_RUN_H
#define OPROFILE_RUN_H

#include "hooks.h"
#include "reader.h"

struct oprofile_driver;

struct oprofile_run {
	struct oprofile_settings settings;
	struct oprofile_sync sync;
	struct oprofile_hooks hooks;
	struct oprofile_sampler sampler;
	struct oprofile_reader reader;
	bool has_ended; // Nothing more will come, though there may be records to read.
	bool was_read_out;
};

// In a process. Describes what already runs, and starts sampling.
struct oprofile_run *oprofile_run_start(struct oprofile_driver *driver,
					struct oprofile_settings *settings);
void oprofile_run_end(struct oprofile_run *run);
void oprofile_run_free(struct oprofile_run *run); // Accepts NULL.

#endif
