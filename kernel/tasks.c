// SPDX-License-Identifier: GPL-2.0-or-later
#include "tasks.h"

#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "mappings.h"

// How often a census waits a tick for a lock, for one process and for all.
#define TRIES_FOR_ONE 8
#define TRIES_FOR_ALL 128

static struct oprofile_task *new_record(struct oprofile_sync *sync, enum oprofile_record_type type,
					struct task_struct *task)
{
	struct oprofile_task *record = oprofile_record_new(type, sizeof(*record), sync->queue.gfp);

	if (record) {
		record->pid = task->tgid;
		record->tid = task->pid;
		record->start_time = task->start_time;
		record->is_kernel_thread = !!(task->flags & PF_KTHREAD);
	}
	return record;
}

void oprofile_sync_fork(struct oprofile_sync *sync, struct task_struct *task,
			struct task_struct *parent)
{
	struct oprofile_task *record = new_record(sync, OPROFILE_FORK, task);

	if (record) {
		record->parent_pid = parent->tgid;
		record->parent_tid = parent->pid;
	}
	oprofile_queue_add(&sync->queue, record);
}

void oprofile_sync_task(struct oprofile_sync *sync, enum oprofile_record_type type,
			struct task_struct *task, const char *name)
{
	struct oprofile_task *record = new_record(sync, type, task);

	if (record)
		strscpy(record->name, name, sizeof(record->name));
	oprofile_queue_add(&sync->queue, record);
}

// Sets *tid to that of the task, which the caller must put.
static struct task_struct *first_task_from(int *tid)
{
	struct task_struct *task = NULL;
	struct pid *pid;

	rcu_read_lock();
	while (!task && (pid = find_ge_pid(*tid, &init_pid_ns))) {
		task = get_pid_task(pid, PIDTYPE_PID);
		*tid = pid_nr(pid) + !task;
	}
	rcu_read_unlock();
	return task;
}

// A leader that has ended before its threads has none of its own.
static struct mm_struct *address_space_of(struct task_struct *leader)
{
	struct mm_struct *mm = NULL;
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(leader, thread)
		mm = mm ? mm : get_task_mm(thread);
	rcu_read_unlock();
	return mm;
}

static struct task_struct *get_origin(struct task_struct *task)
{
	struct task_struct *origin = task;

	rcu_read_lock();
	if (pid_alive(task))
		origin = thread_group_leader(task) ? rcu_dereference(task->real_parent) :
						     task->group_leader;
	get_task_struct(origin);
	rcu_read_unlock();
	return origin;
}

// A user's process can hold its lock for ever, on a filesystem that hangs.
static bool lock_patiently(struct mm_struct *mm, unsigned int *tries_left)
{
	for (unsigned int tries = 0; !mmap_read_trylock(mm); tries++) {
		if (tries == TRIES_FOR_ONE || !*tries_left)
			return false;
		--*tries_left;
		schedule_timeout_uninterruptible(1);
	}
	return true;
}

static void announce(struct oprofile_sync *sync, struct task_struct *task,
		     enum oprofile_record_type type)
{
	struct task_struct *origin = get_origin(task);

	oprofile_sync_fork(sync, task, origin);
	put_task_struct(origin);
	oprofile_sync_task(sync, type, task, task->comm);
}

// A process that is locked is left out whole, or it would seem to have its parent's mappings.
static void describe(struct oprofile_sync *sync, struct task_struct *task, unsigned int *tries_left)
{
	struct mm_struct *mm = thread_group_leader(task) ? address_space_of(task) : NULL;

	if (!mm) {
		announce(sync, task, OPROFILE_NAME);
		return;
	}
	if (lock_patiently(mm, tries_left)) {
		announce(sync, task, OPROFILE_EXEC);
		oprofile_sync_address_space(sync, task, mm);
		mmap_read_unlock(mm);
	}
	mmput(mm);
}

static void describe_all(struct oprofile_sync *sync, bool leaders)
{
	unsigned int tries_left = TRIES_FOR_ALL;
	struct task_struct *task;

	for (int tid = 1; (task = first_task_from(&tid)); tid++) {
		if (thread_group_leader(task) == leaders)
			describe(sync, task, &tries_left);
		put_task_struct(task);
		cond_resched();
	}
}

void oprofile_sync_running_tasks(struct oprofile_sync *sync)
{
	// Once ids have wrapped, a thread may have a lower one than its leader.
	describe_all(sync, true);
	describe_all(sync, false);
}
