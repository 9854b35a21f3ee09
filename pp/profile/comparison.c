#include "pp/profile/comparison.h"

#include <inttypes.h>

#include "pp/profile/pairing.h"

// In the order of a joint row of counts.
enum {
	SECOND,
	FIRST,
	SIDES
};

struct comparison {
	struct op_graph *joint;
	struct op_report *report;
	struct op_graph sides[SIDES];
	struct op_pairing pairing;
	struct op_u32s joint_symbols[SIDES];
	struct op_u32s presence; // By joint symbol: a bit for each side.
	uint32_t first_application;
};

static void comparison_release(struct comparison *comparison)
{
	for (int side = 0; side < SIDES; side++) {
		op_graph_release(&comparison->sides[side]);
		op_u32s_release(&comparison->joint_symbols[side]);
	}
	op_pairing_release(&comparison->pairing);
	op_u32s_release(&comparison->presence);
}

// Their counts may differ, as each sample is weighed.
static struct op_error *check_measures(const struct op_profile_event *first,
				       const struct op_profile_event *second)
{
	if (first->event.kernel != second->event.kernel || first->event.user != second->event.user)
		return op_error_advise(op_error_new(EINVAL,
						    "%s saw time in %s in only one of the "
						    "profiles, so their totals cannot be compared",
						    first->event.name,
						    first->event.kernel != second->event.kernel ?
							    "the kernel" :
							    "user mode"),
				       "Record both with the same event, as the same user.");
	if (first->measure.is_time != second->measure.is_time)
		return op_error_advise(
			op_error_new(
				EINVAL,
				"only one of the profiles tells how long the cycles of %s took",
				first->event.name),
			"Record both in the same way, or leave out --seconds.");
	return NULL;
}

static struct op_error *check_columns(const struct op_profile *first,
				      const struct op_profile *second)
{
	if (first->columns.count != second->columns.count)
		return op_error_advise(
			op_error_new(EINVAL,
				     "the first profile has %zu columns, and the second %zu",
				     first->columns.count, second->columns.count),
			"Choose one event with event:, or add up threads and CPUs with "
			"--merge=all.");
	for (size_t column = 0; column < first->columns.count; column++) {
		const struct op_event *a = &op_column_event(first, column)->event,
				      *b = &op_column_event(second, column)->event;
		bool is_alike = strcmp(a->name, b->name) == 0 && a->unit_mask == b->unit_mask;
		if (is_alike && first->query.estimates)
			OP_TRY(check_measures(op_column_event(first, column),
					      op_column_event(second, column)));
		if (is_alike && (a->count == b->count || a->count_is_default ||
				 b->count_is_default || first->query.estimates))
			continue;
		return op_error_advise(op_error_new(EINVAL,
						    "the first profile counts %s:%" PRIu64
						    ":%" PRIu64 ", and the second %s:%" PRIu64
						    ":%" PRIu64,
						    a->name, a->count, a->unit_mask, b->name,
						    b->count, b->unit_mask),
				       "Record both with the same event and count, or choose one "
				       "that both have with event:.");
	}
	return NULL;
}

static void add_row(const struct comparison *comparison, int side, uint64_t *joint,
		    const uint64_t *counts)
{
	joint += side == FIRST ? comparison->sides[SECOND].columns : 0;
	for (size_t column = 0; column < comparison->sides[side].columns; column++)
		joint[column] += counts[column];
}

static struct op_error *join_symbol(struct comparison *comparison, int side, uint32_t index)
{
	const struct op_graph *graph = &comparison->sides[side];
	struct op_graph *joint = comparison->joint;
	const struct op_graph_symbol *symbol = &graph->symbols.items[index];
	const struct op_build *builds = graph->input->profile->builds.items;
	const uint32_t *numbers = comparison->pairing.numbers[side].items;
	uint32_t application = numbers[op_symbol_owner(symbol)->build - builds], at;
	OP_AUTO_FREE char *name = op_pairing_name(op_symbol_function(symbol)->symbol);
	OP_TRY_ALLOC(name);
	uint64_t key = op_hash_pair(op_pack(application, numbers[op_symbol_build(symbol) - builds]),
				    op_hash_string(name));
	OP_TRY_ALLOC(op_graph_intern(joint, key, *symbol, &at) &&
		     op_u32s_extend(&comparison->presence, at + 1) &&
		     op_u32s_push(&comparison->joint_symbols[side], at));
	comparison->presence.items[at] |= 1U << side;
	joint->symbols.items[at].is_selected |= symbol->is_selected;
	if (!comparison->first_application)
		comparison->first_application = application;
	if (application != comparison->first_application)
		comparison->report->owner_heading = OP_APPLICATION_HEADING;
	return NULL;
}

static struct op_error *join_side(struct comparison *comparison, int side)
{
	const struct op_graph *graph = &comparison->sides[side];
	struct op_graph *joint = comparison->joint;
	for (uint32_t index = 0; index < graph->symbols.count; index++)
		OP_TRY(join_symbol(comparison, side, index));
	const uint32_t *symbols = comparison->joint_symbols[side].items;
	for (uint32_t index = 0; index < graph->symbols.count; index++) {
		add_row(comparison, side, op_counter_row(&joint->own, symbols[index]),
			op_counter_row(&graph->own, index));
		add_row(comparison, side, joint->inclusive.items + symbols[index] * joint->columns,
			graph->inclusive.items + index * graph->columns);
	}
	for (size_t i = 0; i < graph->arcs.list.count; i++) {
		const struct op_link *arc = &graph->arcs.list.items[i];
		uint32_t at;
		OP_TRY_ALLOC(op_links_intern(
			&joint->arcs,
			(struct op_link){ .from = symbols[arc->from], .to = symbols[arc->to] }, 0,
			&at));
		add_row(comparison, side, op_counter_row(&joint->arcs.counter, at),
			op_counter_row(&graph->arcs.counter, i));
	}
	add_row(comparison, side, joint->totals.items, graph->totals.items);
	return NULL;
}

static double unpaired_percent(const struct comparison *comparison, int side)
{
	const struct op_graph *graph = &comparison->sides[side];
	uint64_t unpaired = 0, all = 0;
	for (uint32_t index = 0; index < graph->symbols.count; index++) {
		uint64_t count = graph->symbols.items[index].verdict == OP_KEPT ?
					 op_counter_row(&graph->own, index)[0] :
					 0;
		all += count;
		if (comparison->presence.items[comparison->joint_symbols[side].items[index]] ==
		    1U << side)
			unpaired += count;
	}
	return op_percent(unpaired, all);
}

struct op_error *op_compare_profiles(struct op_graph *graph, struct op_report *report)
{
	const struct op_view_input *input = graph->input;
	OP_TRY(check_columns(input->baseline->profile, input->profile));
	OP_SCOPED(comparison) comparison = {
		.joint = graph,
		.report = report,
		.sides = { op_graph_for(input, op_row_width(input->profile)),
			   op_graph_for(input->baseline, op_row_width(input->baseline->profile)) },
	};
	for (int side = 0; side < SIDES; side++) {
		// Against the chosen symbols' own samples, an arc that grew could seem to shrink.
		comparison.sides[side].totals_ignore_names = input->options->arcs;
		OP_TRY(op_graph_count(&comparison.sides[side]));
	}
	OP_TRY(op_pair_images(&comparison.pairing, comparison.sides));
	OP_TRY_ALLOC(op_u64s_extend(&graph->totals, graph->columns));
	for (int side = 0; side < SIDES; side++)
		OP_TRY(join_side(&comparison, side));
	op_notify(input->notices,
		  "note: %.1f%% of the first profile's samples and %.1f%% of the second's stayed "
		  "unpaired: their functions were not sampled in the other.",
		  unpaired_percent(&comparison, FIRST), unpaired_percent(&comparison, SECOND));
	return NULL;
}
