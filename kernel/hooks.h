/* SPDX-License-Identifier: GPL-2.0-or-later */
// Where the kernel tells sync of changes.
#ifndef OPROFILE_HOOKS_H
#define OPROFILE_HOOKS_H

#include <linux/kprobes.h>
#include <linux/notifier.h>

#include "sync.h"

#define OPROFILE_TRACEPOINTS 3

struct oprofile_probe {
	struct kretprobe returns;
	bool is_attached;
};

// A zeroed one has nothing attached.
struct oprofile_hooks {
	struct oprofile_sync *sync;
	struct tracepoint *tracepoints[OPROFILE_TRACEPOINTS];
	struct oprofile_probe mappings, bpf;
	struct notifier_block module_notifier;
	bool has_module_notifier, has_seen_mapping;
	int reported_misses;
};

// *ret is set before the probe can run, and is NULL on failure.
int oprofile_attach_tracepoint(const char *name, void *probe, void *context,
			       struct tracepoint **ret);

// In a process. Detach them even if this fails.
int oprofile_hooks_attach(struct oprofile_hooks *hooks, struct oprofile_sync *sync);
// Count the calls that a probe has missed as lost records.
void oprofile_hooks_report_misses(struct oprofile_hooks *hooks);
// When this returns, none is running.
void oprofile_hooks_detach(struct oprofile_hooks *hooks);

#endif
