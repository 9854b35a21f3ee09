#include "pp/report_run.h"

#include "libutil/notice_log.h"
#include "libutil/progress.h"
#include "pp/format/destination.h"
#include "pp/profile/batches.h"

#define NOTABLE_PERCENT 10

static void release_side(struct op_report_side *side)
{
	op_owners_release(&side->owners);
	op_subject_release(&side->subject);
	op_strings_release(&side->words);
}

static struct op_error *open_side(struct op_report_side *side,
				  const struct op_report_options *options,
				  const struct op_report_plan *plan, const struct op_strings *words,
				  const struct op_notices *notices)
{
	struct op_subject *subject = &side->subject;
	OP_TRY(op_subject_open(subject, &plan->request, words, notices));
	// Callers, comparisons and chosen symbols may show an image that has few samples.
	if (!(subject->profile.query.grouping & OP_BY_CALLERS) &&
	    !plan->request.naming.joins_clones && !options->shared.included.list.count &&
	    !options->shared.excluded.list.count)
		OP_TRY(op_subject_fetch_only_above(subject, options->shared.threshold));
	if (op_shows_whole_stacks(plan))
		OP_TRY(op_filter_samples(&subject->names, &subject->profile));
	side->input = (struct op_view_input){ .options = &plan->view_options,
					      .notices = notices,
					      .profile = &subject->profile,
					      .resolver = subject->resolver,
					      .names = &subject->names,
					      .owners = &side->owners };
	return op_owners_init(&side->owners, &subject->profile, options->owners);
}

static struct op_error *batch_sides(struct op_profile *first, struct op_profile *second)
{
	bool by_run = op_profile_is_of_runs(first) && op_profile_is_of_runs(second);
	OP_TRY(op_profile_batch(first, by_run));
	return op_profile_batch(second, by_run);
}

static bool may_have_debug_data(const struct op_profile_image *image)
{
	enum op_image_kind kind = image->info.kind;
	return (image->origin == OP_FROM_SEGMENT || image->origin == OP_FROM_ORIGINAL) &&
	       (kind == OP_IMAGE_FILE || kind == OP_IMAGE_KERNEL || kind == OP_IMAGE_MODULE);
}

static struct op_error *warn_of_unseen_inlining(const struct op_view_input *input)
{
	const struct op_profile *profile = input->profile;
	OP_SCOPED(op_u64s) unseen = { 0 }; // By build.
	OP_TRY_ALLOC(op_u64s_extend(&unseen, profile->builds.count));
	uint64_t total = 0;
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		uint32_t image = op_profile_frame(profile, group->key.stack).image;
		struct op_image_symbols *symbols;
		OP_TRY(op_resolve_image(input->resolver, image, &symbols));
		total += group->amount.count;
		if (!op_image_symbols_have_lines(symbols) &&
		    !op_image_symbols_was_blamed(symbols) && symbols->symbols.count &&
		    may_have_debug_data(&profile->images.items[image]))
			unseen.items[op_profile_build(profile, image)] += group->amount.count;
	}
	for (size_t build = 0; build < unseen.count; build++) {
		double percent = op_percent(unseen.items[build], total);
		if (percent >= NOTABLE_PERCENT)
			op_notify(input->notices,
				  "warning: --inline sees nothing in %s (%.0f%% of the samples), "
				  "for lack of debug data. "
				  "Build with -g, install the debug package, or give --image-path "
				  "a directory with the debug file or vmlinux.",
				  profile->builds.items[build].path, percent);
	}
	return NULL;
}

static bool add_setting(struct op_report *report, const char *name, const char *value)
{
	if (!value || !*value)
		return true;
	struct op_setting_text setting = { name, op_strings_keep(&report->strings, value) };
	return setting.value && op_setting_texts_push(&report->settings, setting);
}

static bool add_list(struct op_report *report, const char *name, const struct op_strings *list,
		     const char *separator)
{
	OP_AUTO_FREE char *joined = op_strings_join(list, separator);
	return joined && add_setting(report, name, joined);
}

static bool add_settings(struct op_report *report, const struct op_report_options *options,
			 const struct op_strings *words)
{
	const struct op_shared_options *shared = &options->shared;
	return add_list(report, "session", words, " ") &&
	       add_setting(report, "debuginfo", options->view.locations ? "true" : NULL) &&
	       add_setting(report, "details", options->view.details ? "true" : NULL) &&
	       add_setting(report, "excludedependent", shared->exclude_dependent ? "true" : NULL) &&
	       add_list(report, "imagepath", &shared->image_paths, ",") &&
	       add_list(report, "merge", &shared->merges, ",") &&
	       add_list(report, "excludesymbols", &shared->excluded, ",") &&
	       add_list(report, "includesymbols", &shared->included, ",");
}

static bool is_empty(const struct op_report *report)
{
	if (report->view == OP_VIEW_OUTLINE)
		return !report->listed.count;
	if (report->view == OP_VIEW_FLAME)
		return false; // Its root is always there, and shows what is left out.
	return !report->rows.count && !report->stacks.count && !report->samples.list.count &&
	       !report->timeline.count && !report->findings.count;
}

void op_built_report_release(struct op_built_report *built)
{
	op_report_release(&built->report);
	release_side(&built->side);
	release_side(&built->baseline);
}

struct op_error *op_report_build(struct op_built_report *built,
				 const struct op_report_options *options,
				 const struct op_strings *words, const struct op_notices *notices)
{
	OP_ACTIVITY(building, notices, .what = "Building the report");
	struct op_report_plan *plan = &built->plan;
	struct op_report_side *baseline = &built->baseline, *side = &built->side;
	struct op_report *report = &built->report;
	bool is_differential = op_spec_is_differential(words);
	OP_TRY(op_plan_report(options, is_differential, notices, plan));
	if (is_differential) {
		OP_TRY(op_spec_split(words, &baseline->words, &side->words));
		OP_TRY(open_side(baseline, options, plan, &baseline->words, notices));
	}
	OP_TRY(open_side(side, options, plan, is_differential ? &side->words : words, notices));
	side->input.baseline = is_differential ? &baseline->input : NULL;
	if (is_differential && options->shared.seconds)
		OP_TRY(batch_sides(&baseline->subject.profile, &side->subject.profile));

	*report = (struct op_report){ .view = plan->view,
				      .profile = side->input.profile,
				      .has_header = !options->no_header };
	OP_TRY_ALLOC(add_settings(report, options, words));
	OP_TRY(plan->ops->build(&side->input, report));
	if (options->inline_frames && is_differential)
		OP_TRY(warn_of_unseen_inlining(&baseline->input));
	if (options->inline_frames)
		OP_TRY(warn_of_unseen_inlining(&side->input));
	if (is_differential)
		op_name_filter_add_matches(side->input.names, baseline->input.names);
	OP_TRY(op_name_filter_check(side->input.names, notices));
	if (is_empty(report))
		op_notify(notices, "warning: no row reaches the threshold of %g%%.",
			  options->shared.threshold);
	return NULL;
}

static struct op_error *write_report(const struct op_writer_ops *writer,
				     const struct op_report *report, const char *path,
				     const struct op_notices *notices, FILE *out)
{
	if (path) {
		OP_SAVING_ACTIVITY(saving, notices, path);
		return op_write_report(writer, report, path, out);
	}
	OP_WRITING_ACTIVITY(writing, notices, out, "Writing the report");
	return op_write_report(writer, report, NULL, out);
}

struct op_error *op_report_run(const struct op_report_options *options, const char *command_line,
			       const struct op_strings *words, const struct op_notices *notices,
			       FILE *out, bool *has_failed)
{
	OP_SCOPED(op_notice_log) log = { .outer = notices };
	const struct op_notices logged = op_logged_notices(&log);
	OP_SCOPED(op_built_report) built = { 0 };
	const struct op_writer_ops *writer;
	OP_TRY(op_choose_writer(options, &writer));
	OP_TRY(op_check_destination(writer, options->output, out));
	OP_TRY(op_report_build(&built, options, words, &logged));
	OP_TRY_ALLOC(!log.failed);
	built.report.notices = &log.lines;
	built.report.command_line = command_line;
	*has_failed = built.report.has_failed;
	return write_report(writer, &built.report, options->output, notices, out);
}
