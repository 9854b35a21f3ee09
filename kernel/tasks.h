/* SPDX-License-Identifier: GPL-2.0-or-later */
// Records of forks, execs, renames and exits.
#ifndef OPROFILE_TASKS_H
#define OPROFILE_TASKS_H

#include "sync.h"

void oprofile_sync_fork(struct oprofile_sync *sync, struct task_struct *task,
			struct task_struct *parent);
// An exec, a name or an exit.
void oprofile_sync_task(struct oprofile_sync *sync, enum oprofile_record_type type,
			struct task_struct *task, const char *name);
// The records that would have brought every task to its present state, but for a process whose
// mappings stay locked. May sleep.
void oprofile_sync_running_tasks(struct oprofile_sync *sync);

#endif
