#include "daemon/process/process_table.h"

// A thread is still sampled while the kernel takes it apart.
#define EXIT_GRACE (2 * OP_SECOND)
#define HEAVIEST_SPACE (16 * OP_MIB)

static void process_unref(struct op_process *process)
{
	if (!process || --process->references)
		return;
	op_address_space_unref(process->space);
	op_binding_unref(process->executable);
	free(process->cgroup);
	free(process);
}

struct op_task *op_task_ref(struct op_task *task)
{
	task->references++;
	return task;
}

void op_task_unref(struct op_task *task)
{
	if (!task || --task->references)
		return;
	process_unref(task->process);
	free(task);
}

void op_process_table_release(struct op_process_table *table)
{
	OP_MAP_FOR_EACH(slot, &table->tasks)
		op_task_unref(slot->value);
	OP_MAP_FOR_EACH(slot, &table->processes)
		process_unref(slot->value);
	for (size_t i = 0; i < OP_INTERRUPT_KINDS; i++)
		op_task_unref(table->interrupts[i]);
	op_task_map_release(&table->tasks);
	op_process_map_release(&table->processes);
	op_address_space_unref(table->kernel_space);
	op_binding_unref(table->kernel);
}

static struct op_process *find_process(const struct op_process_table *table, uint32_t pid)
{
	struct op_process **found = op_process_map_find(&table->processes, pid);
	return found ? *found : NULL;
}

static struct op_task *find_task(const struct op_process_table *table, uint32_t tid)
{
	struct op_task **found = op_task_map_find(&table->tasks, tid);
	return found ? *found : NULL;
}

// It takes the place of any other with its pid, and the owner of `origin`, which may be NULL.
static struct op_process *add_process(struct op_process_table *table,
				      const struct op_record *record,
				      const struct op_process *origin)
{
	struct op_process *process = malloc(sizeof(*process));
	if (!process)
		return NULL;
	*process = (struct op_process){ .references = 1,
					.pid = record->pid,
					.uid = origin ? origin->uid : OP_UNKNOWN_UID,
					.is_kernel_thread = !record->pid };
	struct op_process *old = find_process(table, record->pid);
	if (!op_set_string(&process->cgroup, origin ? origin->cgroup : NULL) ||
	    !op_process_map_put(&table->processes, record->pid, process)) {
		process_unref(process);
		return NULL;
	}
	if (old) {
		old->is_replaced = true;
		old->replaced_at = record->time;
		process_unref(old);
	}
	return process;
}

static struct op_process *process_of(struct op_process_table *table, const struct op_record *record)
{
	struct op_process *process = find_process(table, record->pid);
	return process ? process : add_process(table, record, NULL);
}

static struct op_task *add_task(struct op_process_table *table, const struct op_record *record,
				struct op_process *process, const char *name)
{
	struct op_task *task = process ? malloc(sizeof(*task)) : NULL;
	if (!task)
		return NULL;
	*task = (struct op_task){ .references = 1,
				  .serial = ++table->last_serial,
				  .tid = record->tid,
				  .process = process,
				  .start_time = record->time };
	process->references++;
	snprintf(task->name, sizeof(task->name), "%s", name);
	struct op_task *old = find_task(table, record->tid);
	if (!op_task_map_put(&table->tasks, record->tid, task)) {
		op_task_unref(task);
		return NULL;
	}
	op_task_unref(old);
	return task;
}

struct op_task *op_process_table_task(struct op_process_table *table,
				      const struct op_record *record)
{
	struct op_task *task = find_task(table, record->tid);
	if (!task || task->process->pid != record->pid ||
	    (task->process->is_replaced && !task->has_exited)) {
		const struct op_task *leader = find_task(table, record->pid);
		task = add_task(table, record, process_of(table, record),
				leader	    ? leader->name :
				record->pid ? "" :
					      "swapper");
	}
	if (task)
		task->last_seen = record->time;
	return task;
}

struct op_task *op_process_table_interrupt(struct op_process_table *table, enum op_interrupt kind)
{
	if (table->interrupts[kind])
		return table->interrupts[kind];
	const char *name = kind == OP_HARDIRQ ? OP_HARDIRQ_IMAGE : OP_SOFTIRQ_IMAGE;
	OP_AUTO_FREE struct op_process *process = malloc(sizeof(*process));
	OP_AUTO_FREE struct op_task *task = malloc(sizeof(*task));
	struct op_binding *root = process && task ? op_binding_new(&(struct op_mapping){
							    .kind = OP_IMAGE_NAME, .path = name }) :
						    NULL;
	if (!root)
		return NULL;
	*process = (struct op_process){ .references = 1, .executable = root };
	*task = (struct op_task){ .references = 1,
				  .serial = ++table->last_serial,
				  .process = OP_TAKE(process) };
	snprintf(task->name, sizeof(task->name), "%s", name);
	table->interrupts[kind] = OP_TAKE(task);
	return table->interrupts[kind];
}

static bool apply_fork(struct op_process_table *table, const struct op_record *record)
{
	const struct op_task *forker = find_task(table, record->fork.parent_tid);
	const char *name = forker ? forker->name : "";
	if (record->pid != record->tid)
		return add_task(table, record, process_of(table, record), name);

	const struct op_process *parent = record->fork.parent_pid == record->pid ?
						  NULL :
						  find_process(table, record->fork.parent_pid);
	struct op_process *process = add_process(table, record, parent);
	if (!process)
		return false;
	process->parent_pid = record->fork.parent_pid;
	process->was_forked = true;
	process->is_kernel_thread =
		record->fork.is_kernel_thread || (parent && parent->is_kernel_thread);
	if (parent && !process->is_kernel_thread) {
		process->space = op_address_space_ref(parent->space);
		process->weight = parent->weight;
		process->executable = op_binding_ref(parent->executable);
	}
	return add_task(table, record, process, name);
}

static bool apply_exec(struct op_process_table *table, const struct op_record *record)
{
	const struct op_process *old = find_process(table, record->pid);
	struct op_task *task = find_task(table, record->tid);
	// One exec may be announced twice.
	if (old && old->stage == OP_STAGE_LOADING && !old->space && task && task->process == old) {
		snprintf(task->name, sizeof(task->name), "%s", record->name);
		return true;
	}
	uint32_t parent_pid = old ? old->parent_pid : 0;
	struct op_process *process = add_process(table, record, old);
	if (!process)
		return false;
	process->parent_pid = parent_pid;
	process->stage = OP_STAGE_LOADING;
	return add_task(table, record, process, record->name);
}

// Nothing tells us of an munmap, so a process could have us remember any number of mappings.
static bool lighten(struct op_process *process)
{
	process->weight = op_address_space_weight(process->space);
	if (process->weight <= HEAVIEST_SPACE / 2)
		return true;
	struct op_address_space *all = OP_TAKE(process->space);
	bool is_copied = op_address_space_copy_used(all, &process->space);
	op_address_space_unref(all);
	if (op_address_space_weight(process->space) > HEAVIEST_SPACE / 2)
		op_address_space_unref(OP_TAKE(process->space));
	process->weight = op_address_space_weight(process->space);
	return is_copied;
}

static bool map_in_process(struct op_process *process, struct op_region region)
{
	enum op_image_kind kind = region.binding->mapping.kind;
	region.was_entered = process->stage == OP_STAGE_LOADING && kind == OP_IMAGE_FILE;
	if (region.was_entered && !process->executable)
		process->executable = op_binding_ref(region.binding);
	if (process->stage == OP_STAGE_LOADING && kind == OP_IMAGE_VDSO)
		process->stage = OP_STAGE_STARTING;
	else if (process->stage == OP_STAGE_STARTING && kind == OP_IMAGE_FILE)
		process->stage = OP_STAGE_RUNNING;
	// An mprotect announces the same code again.
	const struct op_region *old = op_address_space_find(process->space, region.start);
	region.was_entered |= old && old->was_entered &&
			      old->binding->mapping.inode == region.binding->mapping.inode;
	if (process->weight > HEAVIEST_SPACE && !lighten(process))
		return false;
	process->weight += op_region_weight(&region);
	return op_address_space_map(&process->space, region);
}

static bool apply_mapping(struct op_process_table *table, const struct op_record *record)
{
	const struct op_mapping *mapping = &record->mapping;
	struct op_region region = { mapping->start, mapping->end, mapping->offset,
				    op_binding_new(mapping), false };
	if (!region.binding)
		return false;
	if (mapping->kind == OP_IMAGE_KERNEL) {
		op_address_space_unref(OP_TAKE(table->kernel_space));
		op_binding_unref(table->kernel);
		table->kernel = op_binding_ref(region.binding);
	}
	bool mapped;
	if (op_image_is_kernel(mapping->kind)) {
		mapped = op_address_space_map(&table->kernel_space, region);
	} else {
		struct op_process *process = process_of(table, record);
		mapped = process && map_in_process(process, region);
	}
	op_binding_unref(region.binding);
	return mapped;
}

static bool apply_owner(struct op_process_table *table, const struct op_record *record)
{
	struct op_process *process = process_of(table, record);
	if (process)
		process->uid = record->owner.uid;
	return process && op_set_string(&process->cgroup, record->owner.cgroup);
}

static bool apply_exit(struct op_process_table *table, const struct op_record *record)
{
	struct op_task *task = op_process_table_task(table, record);
	if (task)
		task->has_exited = true;
	return task;
}

struct op_error *op_process_table_apply(struct op_process_table *table,
					const struct op_record *record)
{
	bool applied = true;
	if (record->type == OP_RECORD_MAPPING)
		applied = apply_mapping(table, record);
	else if (record->type == OP_RECORD_UNMAPPING)
		applied = op_address_space_unmap(&table->kernel_space, record->mapping.start,
						 record->mapping.end);
	else if (record->type == OP_RECORD_FORK)
		applied = apply_fork(table, record);
	else if (record->type == OP_RECORD_EXEC)
		applied = apply_exec(table, record);
	else if (record->type == OP_RECORD_NAME)
		applied = add_task(table, record, process_of(table, record), record->name);
	else if (record->type == OP_RECORD_OWNER)
		applied = apply_owner(table, record);
	else if (record->type == OP_RECORD_EXIT)
		applied = apply_exit(table, record);
	return applied ? NULL : &op_out_of_memory;
}

struct op_error *op_process_table_sweep(struct op_process_table *table, uint64_t time)
{
	OP_SCOPED(op_u32s) ended = { 0 };
	OP_MAP_FOR_EACH(slot, &table->tasks)
		if ((slot->value->has_exited || slot->value->process->is_replaced) &&
		    slot->value->last_seen + EXIT_GRACE < time)
			OP_TRY_ALLOC(op_u32s_push(&ended, slot->key));
	OP_VECTOR_FOR_EACH(tid, &ended) {
		op_task_unref(find_task(table, *tid));
		op_task_map_remove(&table->tasks, *tid);
	}

	ended.count = 0;
	OP_MAP_FOR_EACH(slot, &table->processes)
		if (slot->value->references == 1)
			OP_TRY_ALLOC(op_u32s_push(&ended, slot->key));
	OP_VECTOR_FOR_EACH(pid, &ended) {
		process_unref(find_process(table, *pid));
		op_process_map_remove(&table->processes, *pid);
	}
	return NULL;
}
