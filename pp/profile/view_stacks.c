// Whole stacks by name: a row for each that reads differently.
#include <inttypes.h>

#include "pp/profile/counter.h"
#include "pp/profile/views.h"

// Each of the set's functions has the label of its own index. Those of the owners follow.
static struct op_error *add_labels(const struct op_owners *owners, struct op_report *report,
				   struct op_u32s *by_owner)
{
	struct op_labels *labels = &report->labels;
	OP_VECTOR_FOR_EACH(function, &report->samples.functions)
		OP_TRY_ALLOC(op_labels_push(
			labels, (struct op_label){ function->name, function->is_kernel }));
	OP_SCOPED(op_name_map) by_name = { 0 }; // Plus one.
	OP_TRY_ALLOC(op_u32s_reserve(by_owner, owners->list.count));
	OP_VECTOR_FOR_EACH(owner, &owners->list) {
		uint32_t *known = op_name_map_insert(&by_name, owner->name);
		OP_TRY_ALLOC(known &&
			     (*known ||
			      op_labels_push(labels, (struct op_label){ .name = owner->name })));
		*known = *known ? *known : labels->count;
		OP_TRY_ALLOC(op_u32s_push(by_owner, *known - 1));
	}
	return NULL;
}

static struct op_error *add_row(struct op_report *report, uint32_t owner_label, uint32_t node,
				uint64_t count)
{
	const struct op_sample_set *set = &report->samples;
	struct op_u32s *labels = &report->stack_labels;
	if (report->profile->events.items[0].measure.is_time)
		count = (count + OP_MICROSECOND / 2) / OP_MICROSECOND;
	struct op_stack_row row = { .first = labels->count, .length = 1, .count = count };
	for (uint32_t above = node; above != OP_NO_FRAME; above = set->nodes.items[above].parent)
		row.length++;
	OP_TRY_ALLOC(op_u32s_extend(labels, row.first + row.length) &&
		     op_stack_rows_push(&report->stacks, row));
	labels->items[row.first] = owner_label;
	for (size_t at = labels->count; node != OP_NO_FRAME; node = set->nodes.items[node].parent)
		labels->items[--at] = op_sample_frame_at(set, node)->function;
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
	OP_TRY(op_collect_samples(input, (struct op_sample_request){ .detail = OP_DETAIL_NAMES }, 0,
				  &report->samples));
	OP_SCOPED(op_u32s) owner_labels = { 0 };
	OP_TRY(add_labels(input->owners, report, &owner_labels));
	OP_SCOPED(op_counter) stacks = { .columns = 1 }; // By the owner's label and the node.
	OP_VECTOR_FOR_EACH(sample, &report->samples.list)
		OP_TRY_ALLOC(op_counter_add(
			&stacks, op_pack(owner_labels.items[sample->owner], sample->node), 0,
			op_amount_of(input->profile, sample), NULL));
	op_samples_release(&report->samples.list); // The rows stand for them from here on.
	OP_SCOPED(op_u64s) total = { 0 };
	OP_TRY_ALLOC(op_counter_totals(&stacks, &total));
	for (size_t i = 0; i < stacks.keys.count; i++)
		if (op_reaches(op_counter_row(&stacks, i), &total, input->options->threshold))
			OP_TRY(add_row(report, stacks.keys.items[i] >> 32,
				       (uint32_t)stacks.keys.items[i], stacks.counts.items[i]));
	OP_SORT_WITH(&report->stacks, compare_rows, report);
	return NULL;
}

const struct op_view_ops op_stacks_view = { OP_BY_EVENT | OP_BY_CALLERS, OP_MATCH_PROCESS,
					    OP_SPLIT_NOTHING, build_stacks };
