// How far a profile can be trusted: samples taken, lost, cut and unnamed, with causes and remedies.
#include <inttypes.h>

#include "pp/profile/caveats.h"
#include "pp/profile/counter.h"
#include "pp/profile/jit_frames.h"
#include "pp/profile/views.h"
#include "pp/profile/waits.h"

#define MOST_EXAMPLES 5

// Samples and microseconds do not add up, so a profile with both has a part for each.
enum part {
	WHOLE,
	OF_SAMPLES,
	OF_WAITS
};

struct health {
	const struct op_view_input *input;
	struct op_report *report;
	bool failed;
	enum part part;
	uint64_t selected, with_skips;
	uint64_t cuts[OP_CUT_ROOTS], gaps[OP_GAPS];
	struct op_counter cut_places; // By cut and outermost function.
	struct op_counter gap_places; // By gap and function.
};

static void health_release(struct health *health)
{
	op_counter_release(&health->cut_places);
	op_counter_release(&health->gap_places);
}

// Takes `what`.
static void add_finding(struct health *health, struct op_finding finding, char *what)
{
	health->failed |= !op_report_add_finding(health->report, finding, what);
}

static OP_PRINTF(3, 4) void add_fact(struct health *health, const char *remedy, const char *format,
				     ...)
{
	add_finding(health, (struct op_finding){ .remedy = remedy }, OP_FORMAT_ARGUMENTS(format));
}

static void add_count(struct health *health, unsigned int depth, uint64_t count, uint64_t total,
		      struct op_cause cause)
{
	struct op_finding finding = { depth, true, op_share_of(count, total), NULL, cause.remedy };
	add_finding(health, finding, strdup(cause.what));
}

static void add_yield(struct health *health, const struct op_profile_event *each)
{
	const struct op_event *event = &each->event;
	const char *unit = op_event_unit(event->kind);
	double share = op_share_of_time(each);
	if (op_was_multiplexed(each))
		add_fact(health, "Use fewer events, or end other users of the counters.",
			 "%s:%" PRIu64 " had a counter for %.1f%% of the time. Its %" PRIu64
			 " samples stand for %" PRIu64 " %s, or scaled to the whole time, %.0f",
			 event->name, event->count, 100 * share, each->recorded.count,
			 each->recorded.weight, unit,
			 share > 0 ? (double)each->recorded.weight / share : 0);
	else if (event->kind != OP_EVENT_TIMER)
		add_fact(health, NULL,
			 "%s:%" PRIu64 " ran all the time. Its %" PRIu64
			 " samples stand for %" PRIu64 " of the %" PRIu64 " %s counted",
			 event->name, event->count, each->recorded.count, each->recorded.weight,
			 each->time.counted, unit);
}

static bool has_event(const struct op_profile *profile, bool is_of_waits)
{
	OP_VECTOR_FOR_EACH(each, &profile->events)
		if (op_event_is_timed(&each->event) == is_of_waits)
			return true;
	return false;
}

static void add_facts_of_waits(struct health *health)
{
	const struct op_profile *profile = health->input->profile;
	if (has_event(profile, true) && health->part == WHOLE)
		add_fact(health, NULL, "Each microsecond of waiting counts as a sample");
	else if (!has_event(profile, true) && profile->circumstances.unread_segments)
		add_fact(health, NULL,
			 "Waits were recorded too: see opreport --health event:" OP_OFF_CPU_NAME);
	struct op_cause lack = op_cause_of_wait_lack(op_wait_lacks_of(profile));
	if (lack.what)
		add_fact(health, lack.remedy, OP_OFF_CPU_NAME ": %s", lack.what);
	OP_AUTO_FREE char *weighting = op_describe_weighting(profile);
	if (weighting)
		add_fact(health, NULL, "%s", weighting);
}

static void add_facts(struct health *health)
{
	const struct op_circumstances *circumstances = &health->input->profile->circumstances;
	const struct op_recording *recording = &circumstances->newest;
	if (circumstances->original_files)
		add_fact(health, NULL,
			 "Recorded by the original OProfile, in %zu sample files. Its losses are "
			 "not counted here",
			 circumstances->original_files);
	if (circumstances->segments)
		add_fact(health, NULL, "Recorded for %.2f s from %s, by %s, in %zu segment%s%s",
			 op_seconds(circumstances->duration),
			 op_date_of(circumstances->first_wall).text, recording->source,
			 circumstances->segments, circumstances->segments == 1 ? "" : "s",
			 circumstances->live ? ", and still recording" : "");
	if (circumstances->incomplete)
		add_fact(health,
			 "End a recording with SIGINT or `opcontrol --shutdown`, and leave room on "
			 "its disk.",
			 "Incomplete segments: %zu; their last moments are missing",
			 circumstances->incomplete);
	if (circumstances->damaged)
		add_fact(health, op_cause_of_tally(OP_LOST_DAMAGED).remedy,
			 "Damaged segments: %zu; the samples in their damaged parts are not "
			 "counted here",
			 circumstances->damaged);
	OP_VECTOR_FOR_EACH(each, &health->input->profile->events) {
		if (*each->event.stands_in_for)
			add_fact(health, NULL,
				 "The timer stood in for %s, as there were no hardware counters",
				 each->event.stands_in_for);
		if (!each->event.kernel)
			add_fact(health, "Record as root, with the event's kernel field at 1.",
				 "%s saw user mode only: time in the kernel is missing",
				 each->event.name);
	}
	OP_SCOPED(op_strings) of_jit = { 0 };
	health->failed |= !op_list_jit_caveats(health->input->profile, &of_jit);
	OP_VECTOR_FOR_EACH(caveat, &of_jit.list)
		add_fact(health, NULL, "%s", *caveat);
	OP_VECTOR_FOR_EACH(each, &health->input->profile->timed_events)
		add_yield(health, each);
	const char *masked = op_caveat_of_masked_code(health->input->profile);
	if (masked)
		add_fact(health, "On x86, hardware counters sample by NMI.", "Kernel %s", masked);
	const struct op_coverage *coverage = &circumstances->coverage;
	struct op_cause shortfall = op_cause_of_shortfall(circumstances->tallies);
	if (op_coverage_falls_short(coverage) && !circumstances->damaged)
		add_fact(health, shortfall.remedy,
			 "Samples cover only %.0f%% of the %.2f s of CPU time used: %s",
			 op_percent(coverage->sampled, coverage->used), op_seconds(coverage->used),
			 shortfall.what);
	for (enum op_tally tally = OP_TASK_RECORDS_LOST; tally < OP_TALLIES; tally++)
		if (circumstances->tallies[tally] && op_cause_of_tally(tally).remedy)
			add_fact(health, op_cause_of_tally(tally).remedy, "%" PRIu64 " %s",
				 circumstances->tallies[tally], op_cause_of_tally(tally).what);
}

static void add_tallies(struct health *health, const uint64_t *tallies, const char *heading,
			enum op_tally first, enum op_tally end, uint64_t taken)
{
	uint64_t sum = 0;
	for (enum op_tally tally = first; tally < end; tally++)
		sum += tallies[tally];
	add_count(health, 1, sum, taken, (struct op_cause){ heading, NULL });
	for (enum op_tally tally = first; tally < end; tally++)
		if (tallies[tally])
			add_count(health, 2, tallies[tally], taken, op_cause_of_tally(tally));
}

static uint64_t in_part(const struct health *health, uint64_t all, uint64_t of_samples)
{
	return health->part == WHOLE	  ? all :
	       health->part == OF_SAMPLES ? of_samples :
					    all - of_samples;
}

static void add_accounts(struct health *health)
{
	const struct op_profile *profile = health->input->profile;
	uint64_t samples = profile->circumstances.recorded, tallies[OP_TASK_RECORDS_LOST];
	OP_VECTOR_FOR_EACH(each, &profile->events)
		samples -= op_event_is_timed(&each->event) ? each->recorded.count : 0;
	uint64_t recorded = in_part(health, profile->circumstances.recorded, samples),
		 taken = recorded;
	for (enum op_tally tally = 0; tally < OP_TASK_RECORDS_LOST; tally++) {
		uint64_t of_samples = 0;
		OP_VECTOR_FOR_EACH(stretch, &profile->recordings.stretches)
			of_samples += stretch->tallies[tally];
		tallies[tally] = in_part(health, profile->circumstances.tallies[tally], of_samples);
		taken += tallies[tally];
	}
	const char *heading =
		health->part == OF_WAITS ? "microseconds of waiting timed" : "samples taken";
	add_count(health, 0, taken, taken, (struct op_cause){ heading, NULL });
	add_count(health, 1, recorded, taken, (struct op_cause){ "recorded", NULL });
	add_tallies(health, tallies, "lost", 0, OP_SKIPPED_IDLE, taken);
	add_tallies(health, tallies, "left out", OP_SKIPPED_IDLE, OP_TASK_RECORDS_LOST, taken);
}

// The places with the most samples for this cause. It zeroes those that it gives.
static void add_examples(struct health *health, struct op_counter *places, uint32_t cause,
			 const char *preposition)
{
	for (int given = 0; given < MOST_EXAMPLES; given++) {
		uint64_t *most = NULL;
		uint32_t function = 0;
		for (size_t i = 0; i < places->keys.count; i++) {
			uint64_t *count = op_counter_row(places, i);
			if (places->keys.items[i] >> 32 == cause && *count > (most ? *most : 0)) {
				most = count;
				function = places->keys.items[i];
			}
		}
		if (!most)
			return;
		const struct op_function *place = op_function_at(health->input->resolver, function);
		struct op_finding finding = { .depth = 3,
					      .has_count = true,
					      .share = op_share_of(*most, health->selected) };
		add_finding(health, finding,
			    place->gap ? op_format("%s %s", preposition, place->name) :
					 op_format("%s %s, in %s", preposition, place->name,
						   place->build->name));
		*most = 0;
	}
}

static void add_stacks_and_names(struct health *health)
{
	uint64_t total = health->selected;
	const char *heading =
		health->part == OF_WAITS ? "microseconds of waiting selected" : "samples selected";
	add_count(health, 0, total, total, (struct op_cause){ heading, NULL });
	add_count(health, 1, health->cuts[OP_WHOLE], total,
		  (struct op_cause){ "whole stacks", NULL });
	if (health->with_skips)
		add_count(health, 2, health->with_skips, total,
			  (struct op_cause){ "but for a caller that " OP_SKIPPED_IMAGE " may hide",
					     NULL });
	add_count(health, 1, total - health->cuts[OP_WHOLE], total,
		  (struct op_cause){ "cut stacks", NULL });
	for (enum op_cut cut = OP_WHOLE + 1; cut < OP_CUT_ROOTS; cut++) {
		if (health->cuts[cut])
			add_count(health, 2, health->cuts[cut], total, op_cause_of_cut(cut));
		add_examples(health, &health->cut_places, cut, "at");
	}
	add_count(health, 1, health->gaps[OP_NAMED], total, (struct op_cause){ "named", NULL });
	add_count(health, 1, total - health->gaps[OP_NAMED], total,
		  (struct op_cause){ "unnamed", NULL });
	for (enum op_gap gap = OP_NAMED + 1; gap < OP_GAPS; gap++) {
		if (health->gaps[gap])
			add_count(health, 2, health->gaps[gap], total, op_cause_of_gap(gap));
		add_examples(health, &health->gap_places, gap, "in");
	}
}

static bool has_skip(const struct op_profile *profile, uint32_t node)
{
	for (; !op_is_root(node); node = op_node_at(&profile->stacks.nodes, node).parent) {
		const struct op_image_info *image = &op_profile_image_at(profile, node)->info;
		if (image->kind == OP_IMAGE_NAME && strcmp(image->path, OP_SKIPPED_IMAGE) == 0)
			return true;
	}
	return false;
}

static struct op_error *count_group(struct health *health, const struct op_group *group)
{
	const struct op_nodes *nodes = &health->input->profile->stacks.nodes;
	uint32_t place, node = group->key.stack, cut = group->key.cut;
	OP_TRY(op_resolve(health->input->resolver, node, &place));
	uint32_t function = op_place_at(health->input->resolver, place)->function;
	enum op_gap gap = op_function_at(health->input->resolver, function)->gap;
	health->selected += group->amount.count;
	health->cuts[cut] += group->amount.count;
	health->gaps[gap] += group->amount.count;
	if (cut == OP_WHOLE && has_skip(health->input->profile, node))
		health->with_skips += group->amount.count;
	if (gap)
		OP_TRY_ALLOC(op_counter_add(&health->gap_places, op_pack(gap, function), 0,
					    group->amount.count, NULL));
	if (cut <= OP_CUT_DEPTH)
		return NULL;
	while (!op_is_root(op_node_at(nodes, node).parent))
		node = op_node_at(nodes, node).parent;
	OP_TRY(op_resolve(health->input->resolver, node, &place));
	function = op_place_at(health->input->resolver, place)->function;
	OP_TRY_ALLOC(op_counter_add(&health->cut_places, op_pack(cut, function), 0,
				    group->amount.count, NULL));
	return NULL;
}

static struct op_error *add_part(const struct op_view_input *input, struct op_report *report,
				 enum part part)
{
	const struct op_profile *profile = input->profile;
	OP_SCOPED(health) health = { .input = input,
				     .report = report,
				     .part = part,
				     .cut_places.columns = 1,
				     .gap_places.columns = 1 };
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		if (part == WHOLE ||
		    op_event_is_timed(&profile->events.items[group->key.event].event) ==
			    (part == OF_WAITS))
			OP_TRY(count_group(&health, group));
	if (part != OF_WAITS) {
		add_facts(&health);
		add_facts_of_waits(&health);
	}
	if (profile->circumstances.segments)
		add_accounts(&health);
	add_stacks_and_names(&health);
	return health.failed ? &op_out_of_memory : NULL;
}

static struct op_error *build_health(const struct op_view_input *input, struct op_report *report)
{
	if (!has_event(input->profile, true) || !has_event(input->profile, false))
		return add_part(input, report, WHOLE);
	OP_TRY(add_part(input, report, OF_SAMPLES));
	return add_part(input, report, OF_WAITS);
}

const struct op_view_ops op_health_view = { OP_BY_EVENT | OP_BY_CALLERS, OP_MATCH_PROCESS,
					    OP_SPLIT_NOTHING, build_health };
