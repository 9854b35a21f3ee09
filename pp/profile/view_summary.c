// The summary: applications, each with the images that ran in it; or what --by ranks.
#include "pp/profile/counter.h"
#include "pp/profile/selection.h"
#include "pp/profile/views.h"

struct line {
	const uint64_t *owner_counts, *counts;
	const struct op_owner *owner;
	const struct op_build *image;
};
OP_DEFINE_VECTOR(lines, struct line)

static int compare_entries(const struct op_view_options *options, const uint64_t *a_counts,
			   const char *a_path, const uint64_t *b_counts, const char *b_path)
{
	bool by_name = options->sort_key_count && (options->sort_keys[0] == OP_SORT_IMAGE ||
						   options->sort_keys[0] == OP_SORT_APPLICATION);
	int order = by_name ? 0 : OP_COMPARE(b_counts[0], a_counts[0]);
	order = order ? order : strcmp(a_path, b_path);
	return options->reverse ? -order : order;
}

static int compare_lines(const void *left, const void *right, void *options)
{
	const struct line *a = left, *b = right;
	int order = compare_entries(options, a->owner_counts, a->owner->path, b->owner_counts,
				    b->owner->path);
	order = order ? order : OP_COMPARE(a->owner, b->owner);
	return order ? order :
		       compare_entries(options, a->counts, a->image->path, b->counts,
				       b->image->path);
}

static struct op_error *add_owner(const struct op_view_input *input, const struct line *lines,
				  size_t count, const struct op_u64s *totals,
				  struct op_report *report)
{
	const struct op_view_options *options = input->options;
	if (!op_reaches(lines->owner_counts, totals, options->threshold))
		return NULL;
	struct op_row row = { .role = OP_ROW_OWNER,
			      .image = options->long_names ? lines->owner->path :
							     lines->owner->name };
	OP_TRY_ALLOC(op_report_add_row(report, row, lines->owner_counts, totals));
	if (input->owners->kind || (count == 1 && lines->image == lines->owner->build))
		return NULL;
	OP_SCOPED(op_u64s) own_totals = { 0 };
	OP_TRY_ALLOC(op_add_counts(&own_totals, lines->owner_counts, totals->count));
	for (const struct line *line = lines; line < lines + count; line++) {
		row = (struct op_row){ .role = OP_ROW_IMAGE,
				       .image = options->long_names ? line->image->path :
								      line->image->name };
		OP_TRY_ALLOC(op_report_add_row(report, row, line->counts,
					       options->global_percent ? totals : &own_totals));
	}
	return NULL;
}

static struct op_error *build_summary(const struct op_view_input *input, struct op_report *report)
{
	const struct op_profile *profile = input->profile;
	OP_SCOPED(op_counter) owners = { .columns = op_row_width(profile) };
	OP_SCOPED(op_counter) pairs = { .columns = op_row_width(profile) };
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t image = op_profile_frame(profile, group->key.stack).image, owner, index;
		uint32_t build = op_profile_build(
			profile, op_shown_image(profile, group->key.application, image));
		OP_TRY_ALLOC(
			op_owner_of(input->owners, group, op_application_of(profile, group, image),
				    &owner) &&
			op_counter_add_group(&owners, owner, profile, group, &index) &&
			op_counter_add_group(&pairs, op_pack(index, build), profile, group, NULL));
	}

	OP_SCOPED(lines) lines = { 0 };
	OP_SCOPED(op_u64s) totals = { 0 };
	OP_TRY_ALLOC(op_counter_totals(&owners, &totals));
	for (size_t i = 0; i < pairs.keys.count; i++) {
		uint32_t index = pairs.keys.items[i] >> 32, image = pairs.keys.items[i];
		struct line line = { op_counter_row(&owners, index), op_counter_row(&pairs, i),
				     &input->owners->list.items[owners.keys.items[index]],
				     &profile->builds.items[image] };
		OP_TRY_ALLOC(lines_push(&lines, line));
	}
	OP_SORT_WITH(&lines, compare_lines, input->options);
	for (size_t first = 0, end = 0; first < lines.count; first = end) {
		while (end < lines.count && lines.items[end].owner == lines.items[first].owner)
			end++;
		OP_TRY(add_owner(input, lines.items + first, end - first, &totals, report));
	}
	return NULL;
}

const struct op_view_ops op_summary_view = { OP_BY_EVENT, OP_MATCH_LEAF, OP_SPLIT_COLUMNS,
					     build_summary };
