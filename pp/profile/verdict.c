#include "pp/profile/verdict.h"

#include <math.h>

#include "pp/profile/changes.h"

static void warn_of_sides(const struct op_report *report, const struct op_notices *notices)
{
	const struct op_changes *changes = &report->changes;
	const struct op_host *first = &report->baseline->circumstances.newest.host,
			     *second = &report->profile->circumstances.newest.host;
	if (strcmp(first->cpu_name, second->cpu_name) != 0)
		op_notify(notices,
			  "warning: the profiles are from different CPUs (%s, and %s), which the "
			  "margins do not allow for.",
			  first->cpu_name, second->cpu_name);
	if (!changes->knows_spread)
		op_notify(notices,
			  "warning: with %s on each side, only the sampling error is known, and a "
			  "program varies by more than that. %s",
			  changes->by_run ? "a single run" : "a single step of time",
			  changes->by_run ? "Record each with operf --repeat=5." :
					    "Compare longer times.");
	else if (report->baseline->batches < 2 || report->profile->batches < 2)
		op_notify(notices,
			  "note: the %s profile has no spread of its own, and is taken to vary as "
			  "the other does.",
			  report->baseline->batches < 2 ? "first" : "second");
}

static void warn_of_noise(const struct op_report *report, size_t column,
			  const struct op_notices *notices)
{
	const struct op_changes *changes = &report->changes;
	const struct op_column_change *of = &changes->columns.items[column];
	if (of->exposure_needed <= 0)
		return;
	op_notify(notices,
		  "warning: too noisy to tell: a change in the total of %s must be %.1f%% to be "
		  "seen 9 "
		  "times in 10. To see one of %g%%, record about %.0f %s on each side%s.",
		  op_column_event(report->profile, column)->event.name,
		  100 * of->total.visible / of->total.before, changes->percent_sought,
		  ceil(of->exposure_needed), changes->by_run ? "runs" : "seconds",
		  changes->by_run && !changes->took_turns ?
			  ", or a third as many by turns, with operf --append" :
			  "");
}

// The time of functions that are gone, which may only have been renamed or inlined.
static double time_moved(const struct op_graph *graph, const struct op_report *report,
			 size_t column)
{
	double moved = 0;
	for (uint32_t index = 0; index < graph->symbols.count; index++) {
		const uint64_t *own = op_counter_row(&graph->own, index);
		if (own[column] || graph->symbols.items[index].verdict != OP_KEPT)
			continue;
		struct op_change change = op_change_of(graph, report, own, column);
		moved += change.is_significant ? change.before : 0;
	}
	return moved;
}

static void check_change(const struct op_graph *graph, struct op_report *report, size_t column,
			 const char *name, struct op_change change, double moved)
{
	const struct op_profile_event *event = op_column_event(report->profile, column);
	double total = report->changes.columns.items[column].total.before,
	       limit = graph->input->options->fail_above, growth = change.after - change.before;
	if (!change.is_significant || growth - moved <= total * limit / 100)
		return;
	report->has_failed = true;
	if (total > 0)
		op_notify(graph->input->notices,
			  "FAILED: %s grew by %.1f%% +/- %.1f%% of the first profile's total %s, "
			  "which is above %g%%.",
			  name, 100 * growth / total, 100 * change.margin / total,
			  event->event.name, limit);
	else
		op_notify(graph->input->notices, "FAILED: %s grew, from a total %s of 0.", name,
			  event->event.name);
}

static void check_column(const struct op_graph *graph, struct op_report *report, size_t column)
{
	// A faster program may wait more, so waits count only if they were singled out.
	if (op_column_event(report->profile, column)->event.kind == OP_EVENT_OFF_CPU &&
	    report->profile->events.count > 1)
		return;
	double moved = time_moved(graph, report, column);
	for (uint32_t index = 0; index < graph->symbols.count; index++)
		if (op_graph_lists(graph, index))
			check_change(
				graph, report, column, graph->symbols.items[index].name,
				op_change_of(graph, report, op_graph_counts(graph, index), column),
				moved);
	check_change(graph, report, column, "the whole",
		     report->changes.columns.items[column].total, 0);
}

void op_give_verdict(const struct op_graph *graph, struct op_report *report)
{
	warn_of_sides(report, graph->input->notices);
	for (size_t column = 0; column < report->changes.columns.count; column++) {
		warn_of_noise(report, column, graph->input->notices);
		if (graph->input->options->checks_slowdown)
			check_column(graph, report, column);
	}
}
