#include "pp/profile/changes.h"

#include <math.h>

#include "pp/profile/statistics.h"

// Of any false mark in a report. Half is the totals', and the rows share the rest.
#define RISK 0.05
#define LEAST_RISK 1e-12
// A machine's speed drifts, so neighbouring runs are alike: on a shared one, they correlate by
// about a half. The mean of such runs has three times the variance that their spread suggests.
#define DRIFT_FACTOR 3
#define USUAL_CHANGE_SOUGHT 5.0 // In percent.

// The divisor that turns a side's rate for each run or second into that for each unit of work.
static double work_rate(const struct op_report *report, enum op_side side)
{
	const struct op_changes *changes = &report->changes;
	if (changes->work[side] <= 0)
		return 1;
	return changes->by_run ? changes->work[side] :
				 changes->work[side] / changes->exposure[side];
}

static struct op_rate rate_of(const struct op_graph *graph, const struct op_report *report,
			      enum op_side side, const uint64_t *counts, size_t column)
{
	const struct op_profile *profile = side == OP_BEFORE ? report->baseline : report->profile;
	const struct op_profile_event *event = op_column_event(profile, column);
	const uint64_t *row = side == OP_BEFORE ? op_first_counts(graph, counts) : counts;
	double amounts[OP_MOST_BATCHES], work = work_rate(report, side);
	for (size_t batch = 0; batch < profile->batches; batch++)
		amounts[batch] = (double)row[op_batch_index(profile, batch, column)] *
				 op_estimate_unit(event) / work;
	struct op_rate rate = { .samples = (double)row[column], .looseness = 1 };
	op_fit_rate(&rate, amounts, profile->exposures, profile->batches);
	rate.variance *= report->changes.took_turns ? 1 : DRIFT_FACTOR;
	rate.grain = row[column] && rate.value > 0 ?
			     rate.value / rate.samples :
			     op_worth_of_sample(event) / rate.exposure / work;
	// A run's total is hardly a matter of chance, but without a spread, chance is all we have.
	if (report->changes.knows_spread)
		rate.looseness = op_variance_of_count(event, row[column]) / (rate.samples + 2);
	return rate;
}

static struct op_change change_at_risk(const struct op_graph *graph, const struct op_report *report,
				       const uint64_t *counts, size_t column, double risk)
{
	struct op_rate before = rate_of(graph, report, OP_BEFORE, counts, column),
		       after = rate_of(graph, report, OP_AFTER, counts, column);
	struct op_difference found = op_compare_rates(before, after, fmax(risk, LEAST_RISK));
	// Waits are timed, so they have no sampling error to stand in for a spread.
	if (op_event_is_timed(&op_column_event(report->profile, column)->event) &&
	    !report->changes.knows_spread)
		found.margin = found.visible = INFINITY;
	return (struct op_change){ .before = before.value,
				   .after = after.value,
				   .margin = found.margin,
				   .visible = found.visible,
				   .is_significant = fabs(found.change) > found.margin };
}

static double risk_of_half_a_column(const struct op_report *report)
{
	return RISK / 2 / (double)report->profile->columns.count;
}

static uint64_t samples_of_both(const struct op_graph *graph, const uint64_t *counts, size_t column)
{
	return counts[column] + op_first_counts(graph, counts)[column];
}

// Equal shares would spend nearly all the risk on rows too small ever to show a change.
struct op_change op_change_of(const struct op_graph *graph, const struct op_report *report,
			      const uint64_t *counts, size_t column)
{
	double share = (double)samples_of_both(graph, counts, column) /
		       (double)OP_MAX(report->changes.columns.items[column].tested_samples, 1);
	return change_at_risk(graph, report, counts, column,
			      risk_of_half_a_column(report) * fmin(share, 1));
}

static uint64_t count_tested_samples(const struct op_graph *graph, size_t column)
{
	const struct op_view_options *options = graph->input->options;
	uint64_t sum = 0;
	for (uint32_t index = 0; index < graph->symbols.count; index++) {
		if (!op_graph_lists(graph, index))
			continue;
		sum += samples_of_both(graph, op_graph_counts(graph, index), column);
		if (options->arcs && options->inclusive)
			sum += samples_of_both(graph, op_counter_row(&graph->own, index), column);
	}
	for (size_t arc = 0; arc < graph->arcs.list.count; arc++)
		sum += samples_of_both(graph, op_counter_row(&graph->arcs.counter, arc), column);
	return sum;
}

static void judge_column(const struct op_graph *graph, struct op_report *report, size_t column)
{
	struct op_column_change *of = &report->changes.columns.items[column];
	const uint64_t *totals = graph->totals.items;
	double risk = risk_of_half_a_column(report);
	struct op_rate before = rate_of(graph, report, OP_BEFORE, totals, column),
		       after = rate_of(graph, report, OP_AFTER, totals, column);
	of->tested_samples = count_tested_samples(graph, column);
	of->total = change_at_risk(graph, report, totals, column, risk);
	of->grain = fmin(before.grain, after.grain);
	double sought = of->total.before * report->changes.percent_sought / 100;
	if (report->changes.knows_spread && !of->total.is_significant && sought > 0 &&
	    of->total.visible > sought)
		of->exposure_needed = op_exposure_needed(before, after, risk, sought);
}

static bool were_recorded_together(const struct op_circumstances *a,
				   const struct op_circumstances *b)
{
	struct op_period first = { a->first_wall, a->last_wall },
			 second = { b->first_wall, b->last_wall };
	return op_period_length(op_overlap(first, second)) >
	       OP_MAX(op_period_length(first), op_period_length(second)) / 2;
}

struct op_error *op_judge_totals(const struct op_graph *graph, struct op_report *report)
{
	const struct op_view_options *options = graph->input->options;
	struct op_changes *changes = &report->changes;
	const struct op_profile *sides[OP_SIDES] = { graph->input->baseline->profile,
						     graph->input->profile };
	report->baseline = sides[OP_BEFORE];
	changes->by_run = sides[OP_AFTER]->batches_are_runs;
	changes->took_turns =
		changes->by_run && were_recorded_together(&sides[OP_BEFORE]->circumstances,
							  &sides[OP_AFTER]->circumstances);
	changes->percent_sought =
		options->fail_above > 0 ? options->fail_above : USUAL_CHANGE_SOUGHT;
	for (enum op_side side = 0; side < OP_SIDES; side++) {
		changes->work[side] = options->work[side];
		changes->knows_spread |= sides[side]->batches > 1;
		for (size_t batch = 0; batch < sides[side]->batches; batch++)
			changes->exposure[side] += sides[side]->exposures[batch];
	}
	for (uint32_t index = 0; index < graph->symbols.count; index++)
		changes->functions += op_graph_lists(graph, index);
	OP_TRY_ALLOC(op_column_changes_extend(&changes->columns, report->profile->columns.count));
	for (size_t column = 0; column < changes->columns.count; column++)
		judge_column(graph, report, column);
	return NULL;
}
