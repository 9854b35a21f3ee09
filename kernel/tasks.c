// SPDX-License-Identifier: GPL-2.0-or-later
#include "tasks.h"

#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "mappings.h"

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

static int describe(struct oprofile_sync *sync, struct task_struct *task)
{
	struct mm_struct *mm = thread_group_leader(task) ? address_space_of(task) : NULL;
	struct task_struct *origin = get_origin(task);
	int err;

	oprofile_sync_fork(sync, task, origin);
	put_task_struct(origin);
	oprofile_sync_task(sync, mm ? OPROFILE_EXEC : OPROFILE_NAME, task, task->comm);
	if (!mm)
		return 0;
	err = oprofile_sync_address_space(sync, task, mm);
	mmput(mm);
	return err;
}

static int describe_all(struct oprofile_sync *sync, bool leaders)
{
	struct task_struct *task;
	int err = 0;

	for (int tid = 1; !err && (task = first_task_from(&tid)); tid++) {
		if (thread_group_leader(task) == leaders)
			err = describe(sync, task);
		put_task_struct(task);
		cond_resched();
	}
	return err;
}

int oprofile_sync_running_tasks(struct oprofile_sync *sync)
{
	// Once ids have wrapped, a thread may have a lower one than its leader.
	int err = describe_all(sync, true);

	return err ? err : describe_all(sync, false);
}
