#include "pp/format/json_heading.h"

#include "pp/format/changes.h"
#include "pp/profile/columns.h"

#define SCHEMA 1

static const char *kind_of(const struct op_report *report)
{
	static const char *const kinds[] = {
		[OP_VIEW_SUMMARY] = "summary", [OP_VIEW_SYMBOLS] = "symbols",
		[OP_VIEW_TREE] = "tree",       [OP_VIEW_TIMELINE] = "timeline",
		[OP_VIEW_HEALTH] = "health",   [OP_VIEW_WALL] = "wall",
		[OP_VIEW_BOOT] = "boot",
	};
	return report->has_arcs ? "callgraph" : kinds[report->view];
}

static json_t *describe_recording(const struct op_circumstances *all)
{
	const struct op_host *host = &all->newest.host;
	return json_pack("{so so so so so so so}", "host", op_json_text(host->name), "kernel",
			 op_json_text(host->kernel_release), "cpu", op_json_text(host->cpu_name),
			 "start_ms", op_json_count(all->first_wall / OP_MILLISECOND), "end_ms",
			 op_json_count(all->last_wall / OP_MILLISECOND), "seconds",
			 op_json_real(op_seconds(all->duration)), "lost",
			 op_json_count(op_lost_samples(all->tallies)));
}

static json_t *describe_event(const struct op_profile *profile, const struct op_profile_event *each)
{
	const struct op_event *event = &each->event;
	json_t *object = json_pack("{so so so ss so so}", "name", op_json_text(event->name),
				   "description", op_json_text(event->description), "period",
				   op_json_count(event->count), "unit", op_event_unit(event->kind),
				   "unit_mask", op_json_hex(event->unit_mask), "counted_percent",
				   op_json_real(100 * op_share_of_time(each)));
	op_json_set(&object, "recorded",
		    profile->circumstances.original_files ? json_null() :
							    op_json_count(each->recorded.count));
	if (profile->query.estimates)
		op_json_set(&object, "estimate_unit", json_string(op_estimate_heading(each)));
	return object;
}

static json_t *describe_column(const struct op_profile *profile, const struct op_column *column)
{
	json_t *object = json_pack("{so}", "event", op_json_count(column->values[OP_AXIS_EVENT]));
	uint32_t value = column->values[profile->axis];
	if (profile->axis)
		op_json_set(&object, op_axis_name(profile->axis),
			    value == OP_ALL ? json_null() : op_json_count(value));
	return object;
}

json_t *op_json_change(const struct op_change *change)
{
	return json_pack("{so so so sb}", "before", op_json_real(change->before), "after",
			 op_json_real(change->after), "margin", op_json_real(change->margin),
			 "significant", change->is_significant);
}

static json_t *describe_comparison(const struct op_report *report)
{
	json_t *totals = json_array();
	OP_VECTOR_FOR_EACH(column, &report->changes.columns)
		op_json_append(&totals, op_json_change(&column->total));
	return json_pack("{ss so sb}", "per", op_basis_of(&report->changes), "totals", totals,
			 "failed", report->has_failed);
}

json_t *op_json_heading(const struct op_report *report)
{
	const struct op_profile *profile = report->profile;
	json_t *events = json_array();
	OP_VECTOR_FOR_EACH(each, &profile->events)
		op_json_append(&events, describe_event(profile, each));
	json_t *heading =
		json_pack("{si ss so so}", "schema", SCHEMA, "report", kind_of(report), "recording",
			  describe_recording(&profile->circumstances), "events", events);
	if (report->view == OP_VIEW_SUMMARY || report->view == OP_VIEW_SYMBOLS ||
	    report->view == OP_VIEW_TREE) {
		json_t *columns = json_array();
		OP_VECTOR_FOR_EACH(column, &profile->columns)
			op_json_append(&columns, describe_column(profile, column));
		op_json_set(&heading, "columns", columns);
	}
	if (report->baseline)
		op_json_set(&heading, "comparison", describe_comparison(report));
	json_t *notices = json_array();
	OP_VECTOR_FOR_EACH(line, &report->notices->list)
		op_json_append(&notices, op_json_text(*line));
	op_json_set(&heading, "notices", notices);
	return heading;
}
