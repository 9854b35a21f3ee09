/* SPDX-License-Identifier: GPL-2.0-or-later */
// Records of executable mappings.
#ifndef OPROFILE_MAPPINGS_H
#define OPROFILE_MAPPINGS_H

#include "sync.h"

// With its mmap lock held. A mapping that is not executable gives no record.
void oprofile_sync_mapping(struct oprofile_sync *sync, struct task_struct *task,
			   struct vm_area_struct *vma);
// All of a running process's, in the order of an exec, with its mmap lock held.
void oprofile_sync_address_space(struct oprofile_sync *sync, struct task_struct *task,
				 struct mm_struct *mm);

#endif
