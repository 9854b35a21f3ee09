// A row for each step of time: how busy the machine was, its I/O wait, and the top consumer.
#include "libop/quantity.h"
#include "pp/profile/views.h"

// A range's ends are not those of the samples' steps, and reach this far into the next row.
#define SLIVER (OP_SECOND / 20)

static uint32_t choose_event(const struct op_profile *profile, const struct op_notices *notices)
{
	uint32_t chosen = 0;
	for (uint32_t i = profile->events.count; i--;) {
		enum op_event_kind kind = profile->events.items[i].event.kind;
		if (kind == OP_EVENT_TIMER || kind == OP_EVENT_CYCLES ||
		    profile->events.items[chosen].event.kind == OP_EVENT_OFF_CPU)
			chosen = i;
	}
	if (profile->events.count > 1)
		op_notify(notices, "note: the timeline counts %s. Choose another with event:.",
			  profile->events.items[chosen].event.name);
	return chosen;
}

// A recorder that catches up with old samples reads the load of only a moment.
static bool knows_load(const struct op_step *step)
{
	return step->load.total && step->load.total * OP_MILLISECOND >= step->recorded / 2;
}

static struct op_timeline_row row_of(const struct op_step *step)
{
	return (struct op_timeline_row){ .start = step->start,
					 .recorded = step->recorded,
					 .has_load = knows_load(step),
					 .busy = op_percent(step->load.busy, step->load.total),
					 .io_wait =
						 op_percent(step->load.io_wait, step->load.total) };
}

static struct op_error *find_consumers(const struct op_view_input *input,
				       struct op_timeline_rows *rows)
{
	const struct op_profile *profile = input->profile;
	uint32_t event = choose_event(profile, input->notices);
	OP_SCOPED(op_u64_map) counts = { 0 }; // By step and owner.
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t owner;
		if (group->key.event != event)
			continue;
		OP_TRY_ALLOC(op_owner_of(input->owners, group,
					 op_profile_build(profile, group->key.application),
					 &owner));
		uint64_t *count = op_u64_map_insert(&counts, op_pack(group->key.time, owner));
		OP_TRY_ALLOC(count);
		*count += group->amount.count;
		struct op_timeline_row *row = &rows->items[group->key.time];
		row->samples += group->amount.count;
		if (*count > row->top.count) {
			const struct op_owner *top = &input->owners->list.items[owner];
			row->top.count = *count;
			row->text = input->options->long_names ? top->path : top->name;
		}
	}
	return NULL;
}

// A break that starts with a step comes before it.
static int compare_rows(const void *left, const void *right)
{
	const struct op_timeline_row *a = left, *b = right;
	int order = op_compare_moments(a->start, b->start);
	order = order ? order : OP_COMPARE(b->is_break, a->is_break);
	return order || !a->is_break ? order : strcmp(a->text, b->text);
}

static struct op_error *add_peak(struct op_report *report, const struct op_steps *steps, bool of_io)
{
	struct op_timeline_row peak = { 0 };
	double most = 0;
	OP_VECTOR_FOR_EACH(step, &steps->list) {
		struct op_timeline_row row = row_of(step);
		// By the time spent, so that a step which was hardly recorded does not win.
		double spent = (of_io ? row.io_wait : row.busy) * (double)row.recorded;
		if (row.has_load && spent > most) {
			most = spent;
			peak = row;
		}
	}
	double percent = of_io ? peak.io_wait : peak.busy;
	if (percent < 1 || steps->length % OP_SECOND || steps->list.count < 3)
		return NULL;
	char *text = op_format(
		"%s: %.1f%%, in the %s since:'%s' until:'%s'", of_io ? "Most I/O wait" : "Busiest",
		percent, op_duration_text(steps->length).text, op_date_of(peak.start.wall).text,
		op_date_of(peak.start.wall + steps->length).text);
	OP_TRY_ALLOC(op_report_add_finding(report, (struct op_finding){ 0 }, text));
	return NULL;
}

static struct op_error *build_timeline(const struct op_view_input *input, struct op_report *report)
{
	const struct op_timeline *timeline = &input->profile->timeline;
	struct op_timeline_rows *rows = &report->timeline;
	OP_VECTOR_FOR_EACH(step, &timeline->steps.list)
		OP_TRY_ALLOC(op_timeline_rows_push(rows, row_of(step)));
	OP_TRY(find_consumers(input, rows));
	size_t kept = 0, with_load = 0;
	OP_VECTOR_FOR_EACH(row, rows) {
		row->top = op_share_of(row->top.count, row->samples);
		with_load += row->has_load;
		if (row->samples || row->recorded > SLIVER)
			rows->items[kept++] = *row;
	}
	rows->count = kept;
	if (!with_load)
		op_notify(input->notices,
			  "note: this session does not say how busy the machine was.");
	OP_VECTOR_FOR_EACH(each, &input->profile->history.breaks)
		OP_TRY_ALLOC(op_timeline_rows_push(
			rows, (struct op_timeline_row){
				      .start = each->from, .is_break = true, .text = each->text }));
	op_timeline_rows_sort(rows, compare_rows);
	const struct op_steps *finest =
		timeline->minutes.length ? &timeline->minutes : &timeline->steps;
	OP_TRY(add_peak(report, finest, false));
	return add_peak(report, finest, true);
}

const struct op_view_ops op_timeline_view = { OP_BY_EVENT | OP_BY_STEP, OP_MATCH_PROCESS,
					      OP_SPLIT_NOTHING, build_timeline };
