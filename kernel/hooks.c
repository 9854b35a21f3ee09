// SPDX-License-Identifier: GPL-2.0-or-later
#include "hooks.h"

#include <linux/filter.h>
#include <linux/mman.h>
#include <linux/perf_event.h>
#include <linux/tracepoint.h>

#include "mappings.h"
#include "modules.h"
#include "tasks.h"

// How many more tasks than CPUs may be preempted inside a probed function.
#define SPARE_CALLS 256

static void on_new_task(void *sync, struct task_struct *task, unsigned long clone_flags)
{
	oprofile_sync_fork(sync, task, current);
}

// An exec renames its task before it maps the new program. sched_process_exec comes after that.
static void on_rename(void *sync, struct task_struct *task, const char *name)
{
	bool is_exec = task == current && current->in_execve;

	oprofile_sync_task(sync, is_exec ? OPROFILE_EXEC : OPROFILE_NAME, task, name);
}

static void on_exit(void *sync, struct task_struct *task)
{
	oprofile_sync_task(sync, OPROFILE_EXIT, task, "");
}

static const struct {
	const char *name;
	void *probe;
} task_probes[OPROFILE_TRACEPOINTS] = {
	{ "task_newtask", on_new_task },
	{ "task_rename", on_rename },
	{ "sched_process_exit", on_exit },
};

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare_name(struct tracepoint *tracepoint, void *context)
{
	struct search *search = context;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

// These tracepoints are not exported, so they are found by name.
int oprofile_attach_tracepoint(const char *name, void *probe, void *context,
			       struct tracepoint **ret)
{
	struct search search = { name };

	for_each_kernel_tracepoint(compare_name, &search);
	*ret = search.found;
	if (*ret && !tracepoint_probe_register(*ret, probe, context))
		return 0;
	*ret = NULL;
	pr_err("cannot attach to the tracepoint %s\n", name);
	return -EOPNOTSUPP;
}

static int attach_to_tasks(struct oprofile_hooks *hooks)
{
	int err = 0;

	for (size_t i = 0; i < OPROFILE_TRACEPOINTS && !err; i++)
		err = oprofile_attach_tracepoint(task_probes[i].name, task_probes[i].probe,
						 hooks->sync, &hooks->tracepoints[i]);
	return err;
}

// What a probed function was called with. The records are made when it returns, because on entry
// x86 may run a probe as it does an NMI, where nothing may be locked or allocated.
struct arguments {
	void *object;
	unsigned long event;
};

static struct arguments *keep_arguments(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct arguments *kept = (struct arguments *)call->data;

	kept->object = (void *)regs_get_kernel_argument(regs, 0);
	kept->event = (u32)regs_get_kernel_argument(regs, 1);
	return kept;
}

static int attach_probe(struct oprofile_probe *probe, const char *function,
			kretprobe_handler_t on_entry, kretprobe_handler_t on_return)
{
	int err;

	probe->returns = (struct kretprobe){
		.kp.symbol_name = function,
		.entry_handler = on_entry,
		.handler = on_return,
		.data_size = sizeof(struct arguments),
		.maxactive = SPARE_CALLS + 4 * num_possible_cpus(),
	};
	err = register_kretprobe(&probe->returns);
	probe->is_attached = !err;
	if (err)
		pr_err("cannot put a kprobe on %s: error %d\n", function, err);
	return err ? -EOPNOTSUPP : 0;
}

// Anything but 0 leaves the return alone.
static int before_mapping(struct kretprobe_instance *call, struct pt_regs *regs)
{
	const struct vm_area_struct *vma = keep_arguments(call, regs)->object;
	struct oprofile_hooks *hooks;
	struct kretprobe *probe = get_kretprobe(call); // NULL if it is being detached.

	if (!probe)
		return 1;
	hooks = container_of(probe, typeof(*hooks), mappings.returns);
	if (!READ_ONCE(hooks->has_seen_mapping))
		WRITE_ONCE(hooks->has_seen_mapping, true);
	return !(vma->vm_flags & VM_EXEC);
}

static int after_mapping(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct kretprobe *probe = get_kretprobe(call);

	if (probe)
		oprofile_sync_mapping(
			container_of(probe, struct oprofile_hooks, mappings.returns)->sync, current,
			((struct arguments *)call->data)->object);
	return 0;
}

// No tracepoint announces a mapping. But the kernel tells perf_event of each, under the mmap lock.
static int attach_to_mappings(struct oprofile_hooks *hooks)
{
	int err = attach_probe(&hooks->mappings, "perf_event_mmap", before_mapping, after_mapping);
	unsigned long trial;

	if (err)
		return err;
	// A kprobe registers without complaint while all are turned off.
	trial = vm_mmap(NULL, 0, PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
	if (IS_ERR_VALUE(trial))
		return trial;
	vm_munmap(trial, PAGE_SIZE);
	if (READ_ONCE(hooks->has_seen_mapping))
		return 0;
	pr_err("kprobes do not fire; see debug/kprobes/enabled and kernel.ftrace_enabled\n");
	return -EOPNOTSUPP;
}

static int before_bpf_event(struct kretprobe_instance *call, struct pt_regs *regs)
{
	unsigned long event = keep_arguments(call, regs)->event;

	return event != PERF_BPF_EVENT_PROG_LOAD && event != PERF_BPF_EVENT_PROG_UNLOAD;
}

static int after_bpf_event(struct kretprobe_instance *call, struct pt_regs *regs)
{
	const struct arguments *kept = (struct arguments *)call->data;
	const struct bpf_prog *program = kept->object;
	struct kretprobe *probe = get_kretprobe(call);

	for (u32 i = 0; probe && program->jited && i < max(program->aux->func_cnt, 1U); i++) {
		const struct bpf_prog *function = i ? program->aux->func[i] : program;

		oprofile_sync_code(container_of(probe, struct oprofile_hooks, bpf.returns)->sync,
				   kept->event == PERF_BPF_EVENT_PROG_LOAD ? OPROFILE_BPF :
									     OPROFILE_CODE_FREED,
				   function->bpf_func, function->jited_len,
				   function->aux->ksym.name);
	}
	return 0;
}

static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	struct oprofile_hooks *hooks = container_of(block, typeof(*hooks), module_notifier);

	oprofile_sync_module(hooks->sync, module, state);
	return NOTIFY_DONE;
}

static int attach_to_kernel_code(struct oprofile_hooks *hooks)
{
	int err;

	hooks->module_notifier.notifier_call = on_module;
	err = register_module_notifier(&hooks->module_notifier);
	hooks->has_module_notifier = !err;
	if (err || !IS_ENABLED(CONFIG_BPF_SYSCALL))
		return err;
	return attach_probe(&hooks->bpf, "perf_event_bpf_event", before_bpf_event, after_bpf_event);
}

int oprofile_hooks_attach(struct oprofile_hooks *hooks, struct oprofile_sync *sync)
{
	int err;

	hooks->sync = sync;
	// Mappings first: an exec that was heard of must not go without them.
	err = attach_to_mappings(hooks);
	err = err ? err : attach_to_tasks(hooks);
	return err ? err : attach_to_kernel_code(hooks);
}

static int misses_of(const struct oprofile_probe *probe)
{
	return READ_ONCE(probe->returns.nmissed) + READ_ONCE(probe->returns.kp.nmissed);
}

void oprofile_hooks_report_misses(struct oprofile_hooks *hooks)
{
	int misses = misses_of(&hooks->mappings) + misses_of(&hooks->bpf);

	for (; hooks->reported_misses < misses; hooks->reported_misses++)
		oprofile_queue_add(&hooks->sync->queue, NULL);
}

void oprofile_hooks_detach(struct oprofile_hooks *hooks)
{
	struct kretprobe *probes[2];
	int count = 0;

	if (!hooks->sync)
		return;
	if (hooks->has_module_notifier)
		unregister_module_notifier(&hooks->module_notifier);
	for (size_t i = 0; i < OPROFILE_TRACEPOINTS; i++)
		if (hooks->tracepoints[i])
			tracepoint_probe_unregister(hooks->tracepoints[i], task_probes[i].probe,
						    hooks->sync);
	if (hooks->mappings.is_attached)
		probes[count++] = &hooks->mappings.returns;
	if (hooks->bpf.is_attached)
		probes[count++] = &hooks->bpf.returns;
	unregister_kretprobes(probes, count);
	tracepoint_synchronize_unregister();
	*hooks = (struct oprofile_hooks){ 0 };
}
