#include "daemon/attribution.h"

#include "daemon/unwind/chain.h"

// How long after a sample its task may turn out to have been inside execve or exit.
#define TEARDOWN_TIME (100 * OP_MILLISECOND)
#define LOADING_TIME OP_SECOND
// From a vfork child's waking its parent to the record of its exec.
#define HANDOVER_TIME (30 * OP_MICROSECOND)
#define VFORK_LIFETIME OP_SECOND

struct look_up {
	const struct op_attributor *attributor;
	const struct op_sample_context *context;
	bool must_answer;
};

static bool has_user_context(const struct op_task *task, const struct op_sample *sample)
{
	if (!sample->in_kernel)
		return true;
	const struct op_process *process = task->process;
	if (!sample->has_user_state || task->has_exited || process->stage == OP_STAGE_LOADING)
		return false;
	if (!sample->user.arch)
		return true;
	// The kernel's helper threads in a process, such as io_uring's, have a pc of 0.
	uint64_t pc = sample->user.registers.values[sample->user.arch->pc];
	// Until the very end of an exec, the registers are those of a program that is gone.
	return pc && (process->stage == OP_STAGE_RUNNING ||
		      (sample->user.stack_size && op_address_space_find(process->space, pc)));
}

bool op_sample_context_of(struct op_process_table *processes, const struct op_record *record,
			  struct op_sample_context *ret)
{
	enum op_interrupt interrupt = record->sample.interrupt;
	struct op_task *task = interrupt ? op_process_table_interrupt(processes, interrupt) :
					   op_process_table_task(processes, record);
	if (!task)
		return false;
	if (!record->sample.in_kernel)
		task->process->stage = OP_STAGE_RUNNING;
	*ret = (struct op_sample_context){
		.record = record,
		.task = task,
		.space = task->process->space,
		.kernel_space = processes->kernel_space,
		.kernel = processes->kernel,
		.has_user_context = has_user_context(task, &record->sample),
	};
	return true;
}

void op_sample_context_ref(const struct op_sample_context *context)
{
	op_task_ref(context->task);
	op_address_space_ref(context->space);
	op_address_space_ref(context->kernel_space);
	op_binding_ref(context->kernel);
}

void op_sample_context_unref(const struct op_sample_context *context)
{
	op_task_unref(context->task);
	op_address_space_unref(context->space);
	op_address_space_unref(context->kernel_space);
	op_binding_unref(context->kernel);
}

static struct op_image *bind_image(const struct look_up *look_up, struct op_binding *binding)
{
	if (op_binding_is_ready(binding))
		return binding->image;
	if (look_up->attributor->only_reads)
		return NULL;
	const struct op_task *task = look_up->context->task;
	struct op_mapper mapper = { task->process->pid, task->tid, task->process->parent_pid,
				    task->process->uid };
	return op_image_table_bind(look_up->attributor->images, binding, mapper,
				   look_up->must_answer);
}

static bool find_code(const struct look_up *look_up, bool in_kernel, uint64_t address,
		      struct op_code *ret)
{
	const struct op_region *region = op_address_space_find(
		in_kernel ? look_up->context->kernel_space : look_up->context->space, address);
	if (!region) {
		*ret = (struct op_code){ .image = op_image_table_nowhere(
						 look_up->attributor->images, in_kernel),
					 .without_tables = OP_CUT_UNMAPPED };
		return true;
	}
	struct op_image *image = bind_image(look_up, region->binding);
	if (!image)
		return false;
	bool is_generated = !image->info.fault && !image->is_loading && !image->lost_tables;
	*ret = (struct op_code){
		.image = image,
		.offset = address - region->start + region->offset,
		.start = region->start,
		.end = region->end,
		.image_serial = image->serial,
		.tables = image->tables,
		.without_tables = is_generated ? OP_CUT_ANONYMOUS : OP_CUT_NO_FILE,
		.was_entered = region->was_entered,
	};
	if (in_kernel)
		return true;
	struct op_jit_table *jit = look_up->attributor->jit;
	const struct op_task *task = look_up->context->task;
	const uint64_t time = look_up->context->record->time;
	if (!look_up->attributor->only_reads)
		op_jit_table_prepare(jit, task, time, region, image);
	return op_jit_table_find(jit, task, time, region, ret) || look_up->must_answer;
}

static bool is_user_code(void *look_up, uint64_t address)
{
	return op_address_space_find(((struct look_up *)look_up)->context->space, address);
}

static bool find_user_code(void *look_up, uint64_t address, struct op_code *ret)
{
	return find_code(look_up, false, address, ret);
}

static enum op_verdict add_frame(const struct look_up *look_up, bool in_kernel, uint64_t address,
				 bool is_return, struct op_stack *stack)
{
	struct op_code code;
	if (!find_code(look_up, in_kernel, address - is_return, &code))
		return OP_AWAITS_IMAGE;
	return op_live_frames_push(
		       &stack->frames,
		       (struct op_live_frame){ code.image, code.offset + is_return, is_return }) ?
		       OP_ATTRIBUTED :
		       OP_NO_MEMORY_TO_ATTRIBUTE;
}

// On arm64, the kernel's chain skips the caller of a function that has no frame record. The link
// register then points into that caller; otherwise, into the function itself. Only symbols can
// tell which, so it is stored as an exact address, for reports to keep or drop.
static uint64_t doubtful_call(const struct op_sample_context *context)
{
	const uint64_t instruction_size = 4, link = context->record->sample.kernel_link;
	return link && op_address_space_find(context->kernel_space, link) ?
		       link - instruction_size :
		       0;
}

static enum op_verdict add_kernel_frames(const struct look_up *look_up, size_t most_frames,
					 struct op_stack *stack)
{
	const struct op_sample *sample = &look_up->context->record->sample;
	const struct op_chain *chain = &sample->kernel_chain;
	enum op_verdict verdict = add_frame(look_up, true, sample->address, false, stack);
	uint64_t call = doubtful_call(look_up->context);
	if (call && verdict == OP_ATTRIBUTED)
		verdict = add_frame(look_up, true, call, false, stack);
	size_t next = 1;
	while (next < chain->count && stack->frames.count < most_frames && verdict == OP_ATTRIBUTED)
		verdict = add_frame(look_up, true, op_chain_at(chain, next++), true, stack);
	if (next < chain->count)
		stack->cut = OP_CUT_DEPTH;
	else if (!chain->count || sample->kernel_chain_is_cut)
		stack->cut = OP_CUT_KERNEL_LIMIT;
	return verdict;
}

// The kernel gives up an address space before it announces the exec or the exit. If that follows
// within this time, the sample had no user context left. 0 if there is no doubt.
static uint64_t time_of_doubt(const struct op_sample_context *context)
{
	const struct op_record *record = context->record;
	if (!record->sample.in_kernel)
		return 0;
	if (!record->sample.user.stack_size)
		return TEARDOWN_TIME;
	// A vfork child's stack is its parent's, who may already be writing over it.
	return context->task->process->was_forked &&
			       record->time < context->task->start_time + VFORK_LIFETIME ?
		       HANDOVER_TIME :
		       0;
}

static bool was_ending(const struct op_sample_context *context)
{
	const struct op_task *task = context->task;
	if (!context->record->sample.user.stack_size)
		return task->has_exited || task->process->is_replaced;
	return task->process->is_replaced &&
	       task->process->replaced_at < context->record->time + HANDOVER_TIME;
}

static enum op_verdict verdict_of(enum op_unwind_result result)
{
	return result == OP_UNWOUND	     ? OP_ATTRIBUTED :
	       result == OP_UNWIND_NOT_READY ? OP_AWAITS_IMAGE :
					       OP_NO_MEMORY_TO_ATTRIBUTE;
}

static enum op_verdict add_chain_frames(struct look_up *look_up, struct op_stack *stack)
{
	const struct op_sample *sample = &look_up->context->record->sample;
	const struct op_attributor *attributor = look_up->attributor;
	struct op_code_finder finder = { .find = find_user_code, .context = look_up };
	return verdict_of(op_follow_chain(attributor->rules, &finder, &sample->user.frame_chain,
					  sample->in_kernel ? NULL : &sample->address,
					  op_image_table_skipped(attributor->images), stack));
}

static enum op_verdict add_user_frames(struct look_up *look_up, size_t most_frames,
				       struct op_stack *stack)
{
	const struct op_record *record = look_up->context->record;
	const struct op_sample *sample = &record->sample;
	if (sample->has_chain_only)
		return add_chain_frames(look_up, stack);
	if (!sample->user.arch) {
		stack->cut = sample->has_user_state ? OP_CUT_FOREIGN : OP_CUT_NO_STACK;
		return sample->in_kernel ? OP_ATTRIBUTED :
					   add_frame(look_up, false, sample->address, false, stack);
	}
	uint64_t doubt = time_of_doubt(look_up->context);
	if (doubt && was_ending(look_up->context))
		return OP_ATTRIBUTED;
	if (doubt && look_up->attributor->now < record->time + doubt && !look_up->must_answer)
		return OP_AWAITS_RECORDS;
	struct op_code_finder finder = { find_user_code, look_up, is_user_code,
					 op_image_table_skipped(look_up->attributor->images) };
	return verdict_of(
		op_unwind(look_up->attributor->rules, &finder, &sample->user, most_frames, stack));
}

static enum op_verdict add_interrupt_root(const struct look_up *look_up, struct op_stack *stack)
{
	struct op_live_frame root = {
		.image = bind_image(look_up, look_up->context->task->process->executable)
	};
	if (!root.image)
		return OP_AWAITS_IMAGE;
	return op_live_frames_push(&stack->frames, root) ? OP_ATTRIBUTED :
							   OP_NO_MEMORY_TO_ATTRIBUTE;
}

static enum op_verdict build_stack(struct look_up *look_up, struct op_stack *stack)
{
	const struct op_sample *sample = &look_up->context->record->sample;
	uint32_t callers = sample->lacks_callers ? 0 : look_up->attributor->callers;
	size_t most_frames = (size_t)callers + 1;
	stack->frames.count = 0;
	stack->cut = callers ? OP_WHOLE : OP_CUT_NOT_RECORDED;
	if (!callers)
		return add_frame(look_up, sample->in_kernel, sample->address, false, stack);
	enum op_verdict verdict =
		sample->in_kernel ? add_kernel_frames(look_up, most_frames, stack) : OP_ATTRIBUTED;
	if (verdict != OP_ATTRIBUTED || stack->cut != OP_WHOLE)
		return verdict;
	if (sample->interrupt)
		return add_interrupt_root(look_up, stack);
	return look_up->context->has_user_context ? add_user_frames(look_up, most_frames, stack) :
						    verdict;
}

static bool is_listed(const struct op_settings *settings, const struct op_binding *binding)
{
	if (!binding)
		return false;
	const char *path = binding->mapping.kind == OP_IMAGE_KERNEL && settings->vmlinux ?
				   settings->vmlinux :
				   binding->mapping.path;
	return op_strings_has(&settings->images, path) ||
	       op_strings_has(&settings->images, op_base_name(path));
}

static bool passes_filter(const struct op_settings *settings,
			  const struct op_sample_context *context)
{
	if (!settings->images.list.count)
		return true;
	const struct op_sample *sample = &context->record->sample;
	const struct op_region *region = op_address_space_find(
		sample->in_kernel ? context->kernel_space : context->space, sample->address);
	return is_listed(settings, context->task->process->executable) ||
	       (region && is_listed(settings, region->binding));
}

enum op_verdict op_attribute(const struct op_attributor *attributor,
			     const struct op_sample_context *context, bool must_answer,
			     struct op_attribution *ret)
{
	const struct op_process *process = context->task->process;
	bool is_being_loaded = !process->executable && process->stage == OP_STAGE_LOADING &&
			       !context->task->has_exited;
	if (is_being_loaded && attributor->now < context->record->time + LOADING_TIME &&
	    !must_answer)
		return OP_AWAITS_RECORDS;
	if (!passes_filter(attributor->settings, context))
		return OP_FILTERED_OUT;

	struct look_up look_up = { attributor, context, must_answer };
	struct op_binding *executable =
		process->is_kernel_thread ? context->kernel : process->executable;
	ret->application = executable ? bind_image(&look_up, executable) : NULL;
	// Go on regardless, so that the files of the stack are opened at the same time.
	enum op_verdict verdict = build_stack(&look_up, &ret->stack);
	return verdict == OP_ATTRIBUTED && executable && !ret->application ? OP_AWAITS_IMAGE :
									     verdict;
}
