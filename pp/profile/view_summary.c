// The image summary: applications, each with the images that ran in it.
#include "pp/profile/counter.h"
#include "pp/profile/selection.h"
#include "pp/profile/views.h"

struct line {
	const uint64_t *application_counts, *counts;
	const struct op_build *application, *image;
};
OP_DEFINE_VECTOR(lines, struct line)

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	int order = OP_COMPARE(b->application_counts[0], a->application_counts[0]);
	order = order ? order : strcmp(a->application->path, b->application->path);
	order = order ? order : OP_COMPARE(a->application, b->application);
	order = order ? order : OP_COMPARE(b->counts[0], a->counts[0]);
	return order ? order : strcmp(a->image->path, b->image->path);
}

static struct op_row row_of(const struct op_view_input *input, enum op_role role,
			    const struct op_build *build)
{
	return (struct op_row){ .role = role,
				.image = input->long_names ? build->path : build->name };
}

static struct op_error *add_application(const struct op_view_input *input, const struct line *lines,
					size_t count, const struct op_u64s *totals,
					struct op_report *report)
{
	if (op_percent(lines->application_counts[0], totals->items[0]) < input->threshold)
		return NULL;
	OP_TRY_ALLOC(op_report_add_row(report, row_of(input, OP_ROW_MAIN, lines->application),
				       lines->application_counts, totals));
	if (count == 1 && lines->image == lines->application)
		return NULL;
	OP_SCOPED(op_u64s) own_totals = { 0 };
	OP_TRY_ALLOC(op_add_counts(&own_totals, lines->application_counts, totals->count));
	for (size_t i = 0; i < count; i++)
		OP_TRY_ALLOC(op_report_add_row(report,
					       row_of(input, OP_ROW_DEPENDENT, lines[i].image),
					       lines[i].counts, &own_totals));
	return NULL;
}

static struct op_error *build_summary(const struct op_view_input *input, struct op_report *report)
{
	const struct op_profile *profile = input->profile;
	OP_SCOPED(op_counter) applications = { .columns = profile->events.count };
	OP_SCOPED(op_counter) pairs = { .columns = profile->events.count };
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t image = op_profile_frame(profile, group->key.stack).image, index;
		uint32_t application = op_profile_build(
			profile, op_shown_application(profile, group->key.application, image));
		OP_TRY_ALLOC(op_counter_add(&applications, application, group->key.event,
					    group->amount.count, &index));
		OP_TRY_ALLOC(op_counter_add(&pairs,
					    op_pack(index, op_profile_build(profile, image)),
					    group->key.event, group->amount.count, NULL));
	}

	OP_SCOPED(lines) lines = { 0 };
	OP_SCOPED(op_u64s) totals = { 0 };
	OP_TRY_ALLOC(op_counter_totals(&applications, &totals));
	for (size_t i = 0; i < pairs.keys.count; i++) {
		uint32_t index = pairs.keys.items[i] >> 32, image = pairs.keys.items[i];
		struct line line = { op_counter_row(&applications, index),
				     op_counter_row(&pairs, i),
				     &profile->builds.items[applications.keys.items[index]],
				     &profile->builds.items[image] };
		OP_TRY_ALLOC(lines_push(&lines, line));
	}
	lines_sort(&lines, compare_lines);
	for (size_t first = 0, end = 0; first < lines.count; first = end) {
		while (end < lines.count &&
		       lines.items[end].application == lines.items[first].application)
			end++;
		OP_TRY(add_application(input, lines.items + first, end - first, &totals, report));
	}
	return NULL;
}

const struct op_view_ops op_summary_view = { OP_BY_EVENT, OP_MATCH_LEAF, build_summary };
