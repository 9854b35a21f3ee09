// Whole stacks by name: a row for each that reads differently.
#include <inttypes.h>

#include "pp/profile/counter.h"
#include "pp/profile/views.h"
#include "pp/sorting.h"

struct stacker {
	const struct op_view_input *input;
	struct op_report *report;
	struct op_name_map label_ids[2]; // Of user code, and of the kernel's.
	struct op_u32s function_labels;	 // Plus one.
	struct op_stack_table named;	 // Its frames' offsets are labels.
	struct op_u32s places;
	struct op_frames scratch;
	struct op_counter counts; // By node of `named`.
};

static void stacker_release(struct stacker *stacker)
{
	op_name_map_release(&stacker->label_ids[0]);
	op_name_map_release(&stacker->label_ids[1]);
	op_u32s_release(&stacker->function_labels);
	op_stack_table_release(&stacker->named);
	op_u32s_release(&stacker->places);
	op_frames_release(&stacker->scratch);
	op_counter_release(&stacker->counts);
}

// `name` must last as long as the report.
static bool label_for(struct stacker *stacker, const char *name, bool is_kernel, uint32_t *ret)
{
	struct op_labels *labels = &stacker->report->labels;
	uint32_t *known = name ? op_name_map_insert(&stacker->label_ids[is_kernel], name) : NULL;
	if (!known || (!*known && !op_labels_push(labels, (struct op_label){ name, is_kernel })))
		return false;
	*known = *known ? *known : labels->count;
	*ret = *known - 1;
	return true;
}

const char *op_name_in_brackets(struct op_strings *strings, const char *path)
{
	OP_AUTO_FREE char *name =
		*path == '[' ? strdup(path) : op_format("[%s]", op_base_name(path));
	return name ? op_strings_keep(strings, name) : NULL;
}

static struct op_error *label_of_function(struct stacker *stacker, uint32_t id, uint32_t *ret)
{
	OP_TRY_ALLOC(op_u32s_extend(&stacker->function_labels, id + 1));
	if (!stacker->function_labels.items[id]) {
		const struct op_function *function = op_function_at(stacker->input->resolver, id);
		const struct op_image_info *image =
			&stacker->input->profile->images.items[function->image].info;
		const char *name = function->gap ? op_name_in_brackets(&stacker->report->strings,
								       image->path) :
						   function->name;
		OP_TRY_ALLOC(label_for(stacker, name, op_image_is_kernel(image->kind), ret));
		stacker->function_labels.items[id] = *ret + 1;
	}
	*ret = stacker->function_labels.items[id] - 1;
	return NULL;
}

static bool push_label(struct stacker *stacker, uint32_t label)
{
	return op_frames_push(&stacker->scratch, (struct op_frame){ .offset = label });
}

static struct op_error *add_group(struct stacker *stacker, const struct op_group *group)
{
	const struct op_profile *profile = stacker->input->profile;
	uint32_t label, stack, owner;
	stacker->scratch.count = 0;
	OP_TRY(op_resolve_stack(stacker->input->resolver, group->key.stack, &stacker->places));
	OP_VECTOR_FOR_EACH(index, &stacker->places) {
		const struct op_place *place = op_place_at(stacker->input->resolver, *index);
		// An interrupt's root is its application too, and is not said twice.
		if (op_image_is_interrupt(&profile->images.items[place->frame.image].info))
			continue;
		OP_TRY(label_of_function(stacker, place->function, &label));
		OP_TRY_ALLOC(push_label(stacker, label));
	}
	if (group->key.cut != OP_WHOLE)
		OP_TRY_ALLOC(label_for(stacker, OP_CUT_FRAME, false, &label) &&
			     push_label(stacker, label));
	OP_TRY_ALLOC(op_owner_of(stacker->input->owners, group,
				 op_profile_build(profile, group->key.application), &owner));
	const char *application = stacker->input->owners->list.items[owner].name;
	OP_TRY_ALLOC(label_for(stacker, application, false, &label) && push_label(stacker, label));
	OP_TRY_ALLOC(
		op_stack_table_add(&stacker->named, &stacker->scratch, OP_WHOLE, &stack) &&
		op_counter_add(&stacker->counts, stack, 0,
			       profile->query.estimates ? group->estimate : group->amount.count,
			       NULL));
	return NULL;
}

static struct op_error *add_row(struct stacker *stacker, uint32_t stack, uint64_t count)
{
	const struct op_nodes *nodes = &stacker->named.nodes;
	struct op_u32s *labels = &stacker->report->stack_labels;
	if (stacker->input->profile->events.items[0].measure.is_time)
		count = (count + OP_MICROSECOND / 2) / OP_MICROSECOND;
	struct op_stack_row row = { .first = labels->count, .count = count };
	for (uint32_t node = stack; !op_is_root(node); node = op_node_at(nodes, node).parent)
		row.length++;
	OP_TRY_ALLOC(op_u32s_extend(labels, row.first + row.length) &&
		     op_stack_rows_push(&stacker->report->stacks, row));
	for (size_t at = labels->count; !op_is_root(stack); stack = op_node_at(nodes, stack).parent)
		labels->items[--at] =
			stacker->named.frames.items[op_node_at(nodes, stack).frame].offset;
	return NULL;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct op_report *report = context;
	const struct op_stack_row *a = left, *b = right;
	for (size_t i = 0; i < a->length && i < b->length; i++) {
		const struct op_label *first =
			&report->labels.items[report->stack_labels.items[a->first + i]];
		const struct op_label *second =
			&report->labels.items[report->stack_labels.items[b->first + i]];
		int order = first == second ? 0 : strcmp(first->name, second->name);
		if (first != second)
			return order ? order : OP_COMPARE(first->is_kernel, second->is_kernel);
	}
	return OP_COMPARE(a->length, b->length);
}

struct op_error *op_require_stacks_of_one_event(const struct op_profile *profile, const char *what)
{
	const struct op_profile_events *events = &profile->events;
	if (events->count > 1)
		return op_error_advise(
			op_error_new(EINVAL, "%s has room for one event, and %zu are selected",
				     what, events->count),
			"Choose one, as in: event:%s count:%" PRIu64, events->items[0].event.name,
			events->items[0].event.count);
	if (profile->circumstances.original_files)
		return op_error_advise(
			op_error_new(ENODATA, "the original OProfile's sessions hold no stacks, "
					      "only pairs of caller and callee"),
			"Use opreport -c, or record again with operf --callgraph.");
	return NULL;
}

static struct op_error *build_stacks(const struct op_view_input *input, struct op_report *report)
{
	OP_TRY(op_require_stacks_of_one_event(input->profile, "a list of stacks"));
	OP_SCOPED(stacker) stacker = { .input = input, .report = report, .counts.columns = 1 };
	OP_COUNTING_ACTIVITY(counting, input);
	OP_VECTOR_FOR_EACH(group, &input->profile->groups) {
		OP_TRY(add_group(&stacker, group));
		op_activity_step(&counting);
	}
	OP_SCOPED(op_u64s) total = { 0 };
	OP_TRY_ALLOC(op_counter_totals(&stacker.counts, &total));
	for (size_t i = 0; i < stacker.counts.keys.count; i++)
		if (op_reaches(op_counter_row(&stacker.counts, i), &total,
			       input->options->threshold))
			OP_TRY(add_row(&stacker, stacker.counts.keys.items[i],
				       stacker.counts.counts.items[i]));
	OP_SORT_WITH(&report->stacks, compare_rows, report);
	return NULL;
}

const struct op_view_ops op_stacks_view = { OP_BY_EVENT | OP_BY_CALLERS, OP_MATCH_PROCESS,
					    OP_SPLIT_NOTHING, build_stacks };
