#include "pp/report_plan.h"

#include "libop/settings.h"
#include "pp/profile/batches.h"

#define MOST_STACKS 2000000

static const struct op_view_ops *const views[] = {
	[OP_VIEW_SUMMARY] = &op_summary_view, [OP_VIEW_SYMBOLS] = &op_symbols_view,
	[OP_VIEW_TREE] = &op_tree_view,	      [OP_VIEW_OUTLINE] = &op_outline_view,
	[OP_VIEW_STACKS] = &op_stacks_view,   [OP_VIEW_HEALTH] = &op_health_view,
	[OP_VIEW_WALL] = &op_wall_view,	      [OP_VIEW_TIMELINE] = &op_timeline_view,
	[OP_VIEW_BOOT] = &op_boot_view,	      [OP_VIEW_SAMPLES] = &op_samples_view,
	[OP_VIEW_FLAME] = &op_flame_view,     [OP_VIEW_PAGE] = &op_page_view,
};

void op_report_options_release(struct op_report_options *options)
{
	op_shared_options_release(&options->shared);
	op_source_places_release(&options->source_places);
	free(options->format);
	free(options->output);
}

static const char *const feature_names[OP_FEATURES] = {
	[OP_FEATURE_SYMBOLS] = "--symbols",
	[OP_FEATURE_CALL_GRAPH] = "--callgraph",
	[OP_FEATURE_DETAILS] = "--details",
	[OP_FEATURE_LOCATIONS] = "--debug-info",
	[OP_FEATURE_ACCUMULATED] = "--accumulated",
	[OP_FEATURE_GLOBAL_PERCENT] = "--global-percent",
	[OP_FEATURE_INCLUSIVE] = "--inclusive",
	[OP_FEATURE_TREE] = "--tree",
	[OP_FEATURE_OWNERS] = "--by",
	[OP_FEATURE_HEALTH] = "--health",
	[OP_FEATURE_WALL] = "--wall",
	[OP_FEATURE_TIMELINE] = "--timeline",
	[OP_FEATURE_BOOT] = "--boot",
	[OP_FEATURE_NAMES] = "-i or -e",
	[OP_FEATURE_XML] = "XML",
	[OP_FEATURE_DIFFERENTIAL] = "a differential spec",
	[OP_FEATURE_MERGE_LIB] = "--merge=lib",
	[OP_FEATURE_EXCLUDE_DEPENDENT] = "--exclude-dependent",
	[OP_FEATURE_SECONDS] = "--seconds",
};

static const unsigned int conflicts[OP_FEATURES] = {
	[OP_FEATURE_TREE] = OP_USES(CALL_GRAPH) | OP_USES(DETAILS) | OP_USES(ACCUMULATED),
	[OP_FEATURE_INCLUSIVE] = OP_USES(ACCUMULATED),
	[OP_FEATURE_HEALTH] = OP_USES(SYMBOLS) | OP_USES(CALL_GRAPH) | OP_USES(DETAILS) |
			      OP_USES(LOCATIONS) | OP_USES(ACCUMULATED) | OP_USES(INCLUSIVE) |
			      OP_USES(TREE) | OP_USES(OWNERS) | OP_USES(NAMES) | OP_USES(XML),
	[OP_FEATURE_WALL] = OP_USES(SYMBOLS) | OP_USES(CALL_GRAPH) | OP_USES(DETAILS) |
			    OP_USES(LOCATIONS) | OP_USES(ACCUMULATED) | OP_USES(INCLUSIVE) |
			    OP_USES(TREE) | OP_USES(HEALTH) | OP_USES(NAMES) | OP_USES(XML) |
			    OP_USES(DIFFERENTIAL),
	[OP_FEATURE_XML] = OP_USES(ACCUMULATED) | OP_USES(GLOBAL_PERCENT) | OP_USES(INCLUSIVE) |
			   OP_USES(TREE) | OP_USES(OWNERS),
	[OP_FEATURE_DIFFERENTIAL] =
		OP_USES(DETAILS) | OP_USES(TREE) | OP_USES(OWNERS) | OP_USES(HEALTH) | OP_USES(XML),
	[OP_FEATURE_TIMELINE] = ~(OP_USES(TIMELINE) | OP_USES(OWNERS) | OP_USES(MERGE_LIB) |
				  OP_USES(EXCLUDE_DEPENDENT)),
	[OP_FEATURE_BOOT] = ~OP_USES(BOOT),
	[OP_FEATURE_MERGE_LIB] = OP_USES(EXCLUDE_DEPENDENT),
	[OP_FEATURE_SECONDS] = OP_USES(HEALTH),
};

static struct op_error *refuse_together(enum op_feature a, const char *other)
{
	return op_error_advise(
		op_error_new(EINVAL, "%s cannot be combined with %s", feature_names[a], other),
		a == OP_FEATURE_WALL ? "For the functions that wait, give event:" OP_OFF_CPU_NAME
				       " in place of --wall." :
				       "Leave one of them out.");
}

static struct op_error *check_features(const bool used[OP_FEATURES],
				       const struct op_writer_ops *writer)
{
	for (enum op_feature a = 0; a < OP_FEATURES; a++)
		if (used[a] && (writer->refuses & 1U << a))
			return refuse_together(a, writer->title);
	for (enum op_feature a = 0; a < OP_FEATURES; a++)
		for (enum op_feature b = 0; b < OP_FEATURES; b++)
			if (used[a] && used[b] && (conflicts[a] & 1U << b))
				return refuse_together(a, feature_names[b]);
	// Details are then an address's samples, and with -c a call's.
	if (used[OP_FEATURE_DETAILS] &&
	    (used[OP_FEATURE_CALL_GRAPH] ? used[OP_FEATURE_XML] : used[OP_FEATURE_INCLUSIVE]))
		return used[OP_FEATURE_CALL_GRAPH] ?
			       op_error_advise(
				       op_error_new(EINVAL,
						    "XML has no place for the calls of -c -d"),
				       "Leave out -d, or write text.") :
			       refuse_together(OP_FEATURE_INCLUSIVE,
					       feature_names[OP_FEATURE_DETAILS]);
	return NULL;
}

static struct op_error *check_table(const struct op_report_plan *plan)
{
	const struct op_view_options *view = &plan->view_options;
	if (plan->view == OP_VIEW_SYMBOLS && view->global_percent && !view->details && !view->arcs)
		return op_error_advise(
			op_error_new(EINVAL,
				     "--global-percent is for nested rows, and -l has none"),
			"Add -d or -c, or leave it out.");
	if (plan->view == OP_VIEW_TIMELINE &&
	    (view->threshold || view->sort_key_count || view->reverse))
		return op_error_advise(
			op_error_new(EINVAL, "--timeline shows every step, in order"),
			"Leave out --threshold and the options that sort.");
	if (plan->view == OP_VIEW_SUMMARY && op_sorts_by(view, OP_SORT_VMA))
		return op_error_advise(op_error_new(EINVAL, "images have no vma to sort by"),
				       "Add -l.");
	return NULL;
}

static struct op_error *check_code(const struct op_report_options *options, enum op_view view)
{
	const struct op_source_places *places = &options->source_places;
	if (view != OP_VIEW_PAGE && (options->view.omits_code || places->search_dirs.list.count ||
				     places->base_dirs.list.count))
		return op_error_advise(
			op_error_new(
				EINVAL,
				"--no-code, --search-dirs and --base-dirs are for the HTML page"),
			"Add -o profile.html, or use opannotate.");
	if (places->base_dirs.list.count && !places->search_dirs.list.count)
		return op_error_advise(
			op_error_new(EINVAL, "--base-dirs is of no use without --search-dirs"),
			"Give --search-dirs the directory that has the sources now.");
	return NULL;
}

static enum op_view choose_view(const struct op_report_options *options,
				const bool used[OP_FEATURES])
{
	if (used[OP_FEATURE_WALL])
		return OP_VIEW_WALL;
	if (used[OP_FEATURE_TIMELINE])
		return OP_VIEW_TIMELINE;
	if (used[OP_FEATURE_BOOT])
		return OP_VIEW_BOOT;
	if (used[OP_FEATURE_HEALTH] || used[OP_FEATURE_TREE])
		return used[OP_FEATURE_HEALTH] ? OP_VIEW_HEALTH : OP_VIEW_TREE;
	return used[OP_FEATURE_SYMBOLS] || used[OP_FEATURE_CALL_GRAPH] ||
			       used[OP_FEATURE_DETAILS] || used[OP_FEATURE_LOCATIONS] ||
			       used[OP_FEATURE_ACCUMULATED] || used[OP_FEATURE_INCLUSIVE] ||
			       used[OP_FEATURE_NAMES] || used[OP_FEATURE_DIFFERENTIAL] ||
			       options->view.addresses || options->inline_frames ?
		       OP_VIEW_SYMBOLS :
		       OP_VIEW_SUMMARY;
}

static void settle_view_options(const struct op_report_options *options,
				const struct op_notices *notices, struct op_report_plan *plan)
{
	struct op_view_options *view = &plan->view_options;
	*view = options->view;
	view->threshold = options->shared.threshold;
	if (view->details)
		*(view->arcs ? &view->locations : &view->addresses) = true;
	view->source_places = &options->source_places;
	view->demangling = options->shared.demangling;
	view->samples = plan->writer->samples;
	if (options->step)
		view->samples.step = options->step;
	if (options->owners && options->has_separation && (options->separation & OP_SEPARATE_CPU))
		op_notify(notices, "warning: --by adds up the CPUs. To see one, give cpu:N.");
	if (op_shows_whole_stacks(plan))
		view->arcs = view->inclusive = false;
	if (plan->view != OP_VIEW_OUTLINE)
		return;
	if (view->sort_key_count)
		op_notify(notices, "warning: XML has an order of its own, so --sort is ignored.");
	view->sort_key_count = 0;
	view->addresses = view->long_names = true;
}

static struct op_subject_request request_for(const struct op_report_options *options,
					     const struct op_report_plan *plan,
					     bool is_differential)
{
	const struct op_view_options *view = &plan->view_options;
	// Which thread or CPU did the work differs from run to run, and is only noise then.
	bool tests_changes = is_differential && options->shared.seconds;
	bool walks_stacks = view->arcs || view->inclusive;
	bool ranks_samples = options->owners && !options->wall;
	struct op_subject_request request = {
		.options = &options->shared,
		.role = "samples directory.",
		.query = { .grouping = plan->ops->grouping |
				       op_grouping_for_owners(options->owners) |
				       (walks_stacks ? OP_BY_CALLERS : 0),
			   .image_rule = walks_stacks  ? OP_MATCH_ANY_FRAME :
					 ranks_samples ? OP_MATCH_PROCESS :
							 plan->ops->image_rule,
			   .split = options->owners ? OP_SPLIT_NOTHING : plan->ops->split,
			   .omits_code = plan->view == OP_VIEW_SUMMARY,
			   .omits_threads = options->owners >= OP_OWNER_CGROUP && !options->wall,
			   // A margin would not allow for the thinning.
			   .most_stacks = options->shared.seconds ? 0 : MOST_STACKS,
			   .timeline_step = options->timeline_step,
			   .waits = options->wall ? OP_WAITS_FOR_WALL :
				    options->boot ? OP_WAITS_WITH_ALL :
						    OP_WAITS_IF_NAMED,
			   .has_separation = options->has_separation,
			   .separation = options->separation,
			   .merge = tests_changes ? OP_MERGE_TGID | OP_MERGE_TID | OP_MERGE_CPU : 0,
			   .parts = tests_changes ? OP_TIME_BATCHES : 0 },
		.naming = { .inlining = options->inline_frames ? OP_INLINED_AS_FRAMES :
								 OP_INLINED_IN_PLACE,
			    .joins_clones = is_differential,
			    .splits_compilations =
				    options->view.details || plan->view == OP_VIEW_PAGE },
		.needs_stacks = plan->view == OP_VIEW_TREE	     ? "--tree" :
				view->inclusive			     ? "--inclusive" :
				view->arcs && options->inline_frames ? "-c with --inline" :
								       NULL,
		.wants_boot = plan->view == OP_VIEW_BOOT,
		.omits_caveats = plan->view == OP_VIEW_HEALTH,
	};
	// A frame's line must be one of its own function.
	if (view->samples.detail == OP_DETAIL_ADDRESSES && !options->inline_frames)
		request.naming.inlining = OP_INLINED_AT_CALL;
	if (view->samples.detail)
		op_query_for_samples(&request.query, &view->samples);
	return request;
}

struct op_error *op_choose_writer(const struct op_report_options *options,
				  const struct op_writer_ops **ret)
{
	OP_TRY(op_writer_choose(options->format ? options->format :
				options->xml	? "xml" :
						  NULL,
				options->output, ret));
	if (options->xml && *ret != &op_xml_writer)
		return op_error_advise(
			op_error_new(EINVAL, "--xml contradicts --format=%s", options->format),
			"Leave one of them out.");
	return NULL;
}

struct op_error *op_plan_report(const struct op_report_options *options, bool is_differential,
				const struct op_notices *notices, struct op_report_plan *ret)
{
	const struct op_shared_options *shared = &options->shared;
	OP_TRY(op_choose_writer(options, &ret->writer));
	const bool used[OP_FEATURES] = {
		[OP_FEATURE_SYMBOLS] = options->symbols,
		[OP_FEATURE_CALL_GRAPH] = options->view.arcs,
		[OP_FEATURE_DETAILS] = options->view.details,
		[OP_FEATURE_LOCATIONS] = options->view.locations,
		[OP_FEATURE_ACCUMULATED] = options->view.accumulated,
		[OP_FEATURE_GLOBAL_PERCENT] = options->view.global_percent,
		[OP_FEATURE_INCLUSIVE] = options->view.inclusive,
		[OP_FEATURE_TREE] = options->tree,
		[OP_FEATURE_OWNERS] = options->owners && !options->wall,
		[OP_FEATURE_HEALTH] = options->health,
		[OP_FEATURE_WALL] = options->wall,
		[OP_FEATURE_TIMELINE] = options->timeline_step,
		[OP_FEATURE_BOOT] = options->boot,
		[OP_FEATURE_NAMES] = shared->included.list.count || shared->excluded.list.count,
		[OP_FEATURE_XML] = ret->writer->only_view == OP_VIEW_OUTLINE,
		[OP_FEATURE_DIFFERENTIAL] = is_differential,
		[OP_FEATURE_MERGE_LIB] = shared->merge & OP_MERGE_LIB,
		[OP_FEATURE_EXCLUDE_DEPENDENT] = shared->exclude_dependent,
		[OP_FEATURE_SECONDS] = shared->seconds,
	};
	OP_TRY(check_features(used, ret->writer));
	if (options->step && !ret->writer->samples.step)
		return op_error_advise(op_error_new(EINVAL,
						    "%s has no steps of time to set with --step",
						    ret->writer->title),
				       "Add --format=jsonl, or use --timeline=STEP in its place.");
	if (!is_differential &&
	    (options->view.checks_slowdown || options->view.work[OP_BEFORE] > 0))
		return op_error_advise(
			op_error_new(EINVAL, "%s compares two profiles, and there is only one",
				     options->view.checks_slowdown ? "--fail-above" : "--per"),
			"Give two specs in braces, as in: { session:previous } { }");
	ret->view = ret->writer->only_view ? ret->writer->only_view : choose_view(options, used);
	OP_TRY(check_code(options, ret->view));
	ret->ops = views[ret->view];
	settle_view_options(options, notices, ret);
	ret->request = request_for(options, ret, is_differential);
	return check_table(ret);
}
