#include "daemon/off_cpu/site.h"

#include "libdb/segment_writer.h"

#define PENDING_LIMIT (32 * OP_MIB)
// A thread goes round at most this many states and CPUs between two like charges, as a rule.
#define MERGE_REACH 4

OP_DEFINE_VECTOR(held_entries, struct op_entry)

struct op_site {
	unsigned int references;
	enum op_bare_site kind; // If its record lacks a stack.
	struct op_task *task;

	TAILQ_ENTRY(op_site) link;
	struct op_waiting copy; // Of its record, while it is pending.
	struct held_entries held;

	bool is_filtered_out;
	struct op_image *application;
	struct op_stack stack;
	struct op_registers *registers;
	struct op_journal_place place;
};

struct op_site *op_site_ref(struct op_site *site)
{
	site->references++;
	return site;
}

void op_site_unref(struct op_site *site)
{
	if (!site || --site->references)
		return;
	op_task_unref(site->task);
	op_waiting_release(&site->copy);
	held_entries_release(&site->held);
	op_image_unref(site->application);
	OP_VECTOR_FOR_EACH(frame, &site->stack.frames)
		op_image_unref(frame->image);
	op_live_frames_release(&site->stack.frames);
	free(site->registers);
	free(site);
}

const struct op_registers *op_site_registers(const struct op_site *site)
{
	return site->registers;
}

void op_site_rename(struct op_site *site, struct op_task *task)
{
	op_task_unref(site->task);
	site->task = op_task_ref(task);
	site->place = (struct op_journal_place){ 0 };
}

bool op_sites_init(struct op_sites *sites)
{
	TAILQ_INIT(&sites->pending);
	static const char *const names[OP_BARE_SITES] = { OP_STACKLESS_IMAGE, OP_NEW_THREAD_IMAGE };
	for (size_t i = 0; i < OP_BARE_SITES; i++) {
		sites->names[i] = op_binding_new(
			&(struct op_mapping){ .kind = OP_IMAGE_NAME, .path = names[i] });
		if (!sites->names[i])
			return false;
	}
	return true;
}

static void end_pending(struct op_sites *sites, struct op_site *site)
{
	TAILQ_REMOVE(&sites->pending, site, link);
	sites->pending_bytes -= site->copy.bytes;
	op_waiting_release(&site->copy);
	held_entries_release(&site->held);
	op_site_unref(site);
}

void op_sites_release(struct op_sites *sites)
{
	while (!TAILQ_EMPTY(&sites->pending))
		end_pending(sites, TAILQ_FIRST(&sites->pending));
	for (size_t i = 0; i < OP_BARE_SITES; i++)
		op_binding_unref(sites->names[i]);
	op_live_frames_release(&sites->scratch.stack.frames);
}

static bool keep_stack(struct op_site *site, const struct op_attribution *found)
{
	if (!op_live_frames_reserve(&site->stack.frames, found->stack.frames.count))
		return false;
	OP_VECTOR_FOR_EACH(frame, &found->stack.frames) {
		op_image_ref(frame->image);
		site->stack.frames.items[site->stack.frames.count++] = *frame;
	}
	site->stack.cut = found->stack.cut;
	if (found->application)
		site->application = op_image_ref((struct op_image *)found->application);
	return true;
}

static struct op_error *attribute(struct op_sites *sites, struct op_site *site,
				  const struct op_sample_context *context, bool must_answer,
				  enum op_verdict *verdict)
{
	const struct op_record *record = context->record;
	struct op_attributor attributor = *sites->attributor;
	struct op_stack *stack = &sites->scratch.stack;
	attributor.callers = record->sample.lacks_stack ? 0 : sites->callers;
	*verdict = op_attribute(&attributor, context, must_answer, &sites->scratch);
	OP_TRY_ALLOC(*verdict != OP_NO_MEMORY_TO_ATTRIBUTE);
	site->is_filtered_out = *verdict == OP_FILTERED_OUT;
	if (*verdict != OP_ATTRIBUTED)
		return NULL;
	if (record->sample.lacks_stack) {
		stack->cut = site->kind == OP_SITE_STACKLESS ? OP_CUT_NOT_TAKEN : OP_WHOLE;
		stack->frames.items[0] = (struct op_live_frame){
			.image = op_image_table_bind(attributor.images, sites->names[site->kind],
						     (struct op_mapper){ 0 }, true)
		};
	} else if (record->sample.was_found && stack->cut == OP_CUT_BAD_RULE) {
		stack->cut = OP_CUT_FEW_REGISTERS;
	} else if (stack->cut == OP_CUT_NO_STACK && record->sample.user.arch) {
		OP_TRY_ALLOC(site->registers = malloc(sizeof(*site->registers)));
		*site->registers = record->sample.user.registers;
	}
	op_jit_table_stamp(attributor.jit, record->pid, record->time, stack);
	OP_TRY_ALLOC(keep_stack(site, &sites->scratch));
	return NULL;
}

static struct op_error *make_site(struct op_sites *sites, const struct op_record *record,
				  enum op_bare_site kind, struct op_task *task,
				  struct op_site **ret)
{
	struct op_site *site = *ret = malloc(sizeof(*site));
	OP_TRY_ALLOC(site);
	*site = (struct op_site){ .references = 1, .kind = kind, .task = op_task_ref(task) };
	op_waiting_init(&site->copy);
	struct op_sample_context context = { .record = record, .task = task };
	if (!record->sample.lacks_stack)
		OP_TRY_ALLOC(op_sample_context_of(sites->processes, record, &context));
	enum op_verdict verdict;
	OP_TRY(attribute(sites, site, &context, sites->pending_bytes > PENDING_LIMIT, &verdict));
	if (!op_must_wait(verdict))
		return NULL;
	OP_TRY_ALLOC(op_waiting_add(&site->copy, &context, verdict));
	sites->pending_bytes += site->copy.bytes;
	TAILQ_INSERT_TAIL(&sites->pending, site, link);
	op_site_ref(site);
	return NULL;
}

struct op_error *op_site_new(struct op_sites *sites, const struct op_record *record,
			     struct op_task *task, struct op_site **ret)
{
	return make_site(sites, record, OP_SITE_STACKLESS, task, ret);
}

struct op_error *op_site_new_bare(struct op_sites *sites, enum op_bare_site kind, uint64_t time,
				  struct op_task *task, struct op_site **ret)
{
	struct op_record record = { .type = OP_RECORD_SWITCH_OUT,
				    .time = time,
				    .pid = task->process->pid,
				    .tid = task->tid,
				    .sample.lacks_stack = true };
	return make_site(sites, &record, kind, task, ret);
}

static struct op_error *write_entry(struct op_sites *sites, struct op_site *site,
				    struct op_entry entry, uint64_t time)
{
	if (site->is_filtered_out) {
		if (entry.key.event == OP_OFF_CPU_EVENT)
			op_journal_tally(sites->journal, OP_SKIPPED_FILTERED, entry.amount.count);
		return NULL;
	}
	OP_TRY(op_journal_find_place(sites->journal, site->task, site->application, &site->stack,
				     &site->place));
	return op_journal_add_at(sites->journal, &site->place, entry, time);
}

struct op_error *op_sites_retry(struct op_sites *sites)
{
	for (struct op_site *site = TAILQ_FIRST(&sites->pending), *next; site; site = next) {
		next = TAILQ_NEXT(site, link);
		struct op_waiting_sample *copy = TAILQ_FIRST(&site->copy.samples);
		OP_TRY(attribute(sites, site, &copy->context, false, &copy->reason));
		if (op_must_wait(copy->reason))
			continue;
		OP_VECTOR_FOR_EACH(entry, &site->held)
			OP_TRY(write_entry(
				sites, site, *entry,
				OP_MAX(entry->key.step * OP_STEP_LENGTH, copy->record.time)));
		end_pending(sites, site);
	}
	return NULL;
}

bool op_sites_wait(const struct op_sites *sites, uint64_t time)
{
	const struct op_site *site;
	TAILQ_FOREACH(site, &sites->pending, link)
		if (TAILQ_FIRST(&site->copy.samples)->record.time <= time)
			return true;
	return false;
}

static bool hold(struct held_entries *held, struct op_entry entry)
{
	for (size_t back = 1; back <= OP_MIN(held->count, MERGE_REACH); back++) {
		struct op_entry *earlier = &held->items[held->count - back];
		if (earlier->key.step == entry.key.step && earlier->key.cpu == entry.key.cpu &&
		    earlier->key.state == entry.key.state) {
			earlier->amount.count += entry.amount.count;
			earlier->amount.weight += entry.amount.weight;
			return true;
		}
	}
	return held_entries_push(held, entry);
}

struct op_error *op_site_charge(struct op_sites *sites, struct op_site *site,
				struct op_charge charge)
{
	for (uint64_t from = charge.from, to; from < charge.to; from = to) {
		uint64_t step = from / OP_STEP_LENGTH;
		to = OP_MIN(charge.to, (step + 1) * OP_STEP_LENGTH);
		// By the ticks of a clock of microseconds, so that short times round without bias.
		struct op_entry entry = {
			.key = { .step = step,
				 .event = charge.state == OP_RUNNING ? OP_ON_CPU_EVENT :
								       OP_OFF_CPU_EVENT,
				 .cpu = charge.cpu,
				 .state = charge.state },
			.amount.count = to / OP_MICROSECOND - from / OP_MICROSECOND,
		};
		entry.amount.weight = entry.amount.count * OP_MICROSECOND;
		if (entry.amount.count && site->copy.bytes)
			OP_TRY_ALLOC(hold(&site->held, entry));
		else if (entry.amount.count)
			OP_TRY(write_entry(sites, site, entry, from));
	}
	return NULL;
}
