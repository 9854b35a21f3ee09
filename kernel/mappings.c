// SPDX-License-Identifier: GPL-2.0-or-later
#include "mappings.h"

#include <linux/auxvec.h>
#include <linux/mm.h>
#include <linux/slab.h>

// As /proc/PID/maps names it. `room` has PATH_MAX bytes.
static const char *name_of(struct vm_area_struct *vma, char *room)
{
	const struct mm_struct *mm = vma->vm_mm;
	const char *name = NULL;

	if (vma->vm_file) {
		name = d_path(oprofile_path_of(vma->vm_file), room, PATH_MAX);
		return IS_ERR(name) ? "/[path too long]" : name;
	}
	if (vma->vm_ops && vma->vm_ops->name)
		name = vma->vm_ops->name(vma);
	if (name)
		return name;
	if (vma->vm_start < mm->brk && vma->vm_end > mm->start_brk)
		return "[heap]";
	return vma->vm_start <= mm->start_stack && vma->vm_end >= mm->start_stack ? "[stack]" : "";
}

static u64 mtime_of(const struct inode *inode)
{
#ifdef HAVE_GET_MTIME
	struct timespec64 time = inode_get_mtime(inode);
#else
	struct timespec64 time = inode->i_mtime;
#endif

	return timespec64_to_ns(&time);
}

static void describe_file(struct oprofile_sync *sync, struct vm_area_struct *vma,
			  struct oprofile_mapping *record)
{
	const struct inode *inode = d_inode(oprofile_path_of(vma->vm_file)->dentry);

	record->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	record->inode = inode->i_ino;
	record->major = MAJOR(inode->i_sb->s_dev);
	record->minor = MINOR(inode->i_sb->s_dev);
	record->file_size = i_size_read(file_inode(vma->vm_file));
	record->file_mtime = mtime_of(file_inode(vma->vm_file));
	// Holding a device's file would hold up its release.
	if (S_ISREG(inode->i_mode))
		record->cookie = oprofile_cookie_for(sync->cookies, vma->vm_file, sync->queue.gfp);
}

void oprofile_sync_mapping(struct oprofile_sync *sync, struct task_struct *task,
			   struct vm_area_struct *vma)
{
	struct oprofile_mapping *record = NULL;
	const char *name;
	char *room;

	if (!(vma->vm_flags & VM_EXEC))
		return;
	room = kmalloc(PATH_MAX, sync->queue.gfp | __GFP_NOWARN);
	if (room) {
		name = name_of(vma, room);
		record = oprofile_record_new(OPROFILE_MAPPING, sizeof(*record) + strlen(name) + 1,
					     sync->queue.gfp);
	}
	if (record) {
		record->pid = task->tgid;
		record->tid = task->pid;
		record->start = vma->vm_start;
		record->end = vma->vm_end;
		record->wall_time = ktime_get_real_ns();
		if (vma->vm_file)
			describe_file(sync, vma, record);
		oprofile_put_text(record + 1, name);
	}
	kfree(room);
	oprofile_queue_add(&sync->queue, record);
}

static unsigned long interpreter_base(const struct mm_struct *mm)
{
	const u32 *narrow = (const u32 *)mm->saved_auxv;
	// Entry types are small, so the second half of the first is 0 only if words have 64 bits.
	bool is_wide = mm->saved_auxv[0] <= U32_MAX;

	for (size_t i = 0; i + 1 < ARRAY_SIZE(mm->saved_auxv); i += 2)
		if ((is_wide ? mm->saved_auxv[i] : narrow[i]) == AT_BASE)
			return is_wide ? mm->saved_auxv[i + 1] : narrow[i + 1];
	return 0;
}

static struct file *file_at(struct mm_struct *mm, unsigned long address)
{
	const struct vm_area_struct *vma = vma_lookup(mm, address);

	return vma ? vma->vm_file : NULL;
}

enum turn {
	PROGRAM,
	INTERPRETER,
	VDSO,
	THE_REST,
	TURNS,
};

static enum turn turn_of(const struct vm_area_struct *vma, const struct file *program,
			 const struct file *interpreter)
{
	// Coming first, the interpreter would be taken for the program.
	if (program && vma->vm_file && (vma->vm_file == program || vma->vm_file == interpreter))
		return vma->vm_file == program ? PROGRAM : INTERPRETER;
	return vma->vm_start == (__force unsigned long)vma->vm_mm->context.vdso ? VDSO : THE_REST;
}

void oprofile_sync_address_space(struct oprofile_sync *sync, struct task_struct *task,
				 struct mm_struct *mm)
{
	struct file *program = file_at(mm, mm->start_code);
	struct file *interpreter = file_at(mm, interpreter_base(mm));

	for (enum turn turn = PROGRAM; turn < TURNS; turn++) {
		VMA_ITERATOR(iterator, mm, 0);
		struct vm_area_struct *vma;

		for_each_vma(iterator, vma)
			if (turn_of(vma, program, interpreter) == turn)
				oprofile_sync_mapping(sync, task, vma);
	}
}
