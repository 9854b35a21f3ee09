#include "pp/report_plan.h"

#include "pp/profile/batches.h"

#define MOST_STACKS 2000000

static const struct op_view_ops *const views[] = {
	[OP_VIEW_SUMMARY] = &op_summary_view, [OP_VIEW_SYMBOLS] = &op_symbols_view,
	[OP_VIEW_TREE] = &op_tree_view,	      [OP_VIEW_OUTLINE] = &op_outline_view,
	[OP_VIEW_STACKS] = &op_stacks_view,   [OP_VIEW_HEALTH] = &op_health_view,
	[OP_VIEW_WALL] = &op_wall_view,	      [OP_VIEW_TIMELINE] = &op_timeline_view,
	[OP_VIEW_BOOT] = &op_boot_view,
};

void op_report_options_release(struct op_report_options *options)
{
	op_shared_options_release(&options->shared);
	free(options->format);
	free(options->output);
}

enum feature {
	SYMBOLS,
	CALL_GRAPH,
	DETAILS,
	LOCATIONS,
	ACCUMULATED,
	GLOBAL_PERCENT,
	INCLUSIVE,
	TREE,
	OWNERS,
	HEALTH,
	WALL,
	TIMELINE,
	BOOT,
	NAMES,
	XML,
	STACKS,
	DIFFERENTIAL,
	MERGE_LIB,
	EXCLUDE_DEPENDENT,
	SECONDS,
	FEATURES,
};

static const char *const feature_names[FEATURES] = {
	[SYMBOLS] = "--symbols",
	[CALL_GRAPH] = "--callgraph",
	[DETAILS] = "--details",
	[LOCATIONS] = "--debug-info",
	[ACCUMULATED] = "--accumulated",
	[GLOBAL_PERCENT] = "--global-percent",
	[INCLUSIVE] = "--inclusive",
	[TREE] = "--tree",
	[OWNERS] = "--by",
	[HEALTH] = "--health",
	[WALL] = "--wall",
	[TIMELINE] = "--timeline",
	[BOOT] = "--boot",
	[NAMES] = "-i or -e",
	[XML] = "XML",
	[STACKS] = "folded output",
	[DIFFERENTIAL] = "a differential spec",
	[MERGE_LIB] = "--merge=lib",
	[EXCLUDE_DEPENDENT] = "--exclude-dependent",
	[SECONDS] = "--seconds",
};

#define BIT(feature) (1U << (feature))

static const unsigned int conflicts[FEATURES] = {
	[TREE] = BIT(CALL_GRAPH) | BIT(DETAILS) | BIT(ACCUMULATED),
	[INCLUSIVE] = BIT(ACCUMULATED),
	[HEALTH] = BIT(SYMBOLS) | BIT(CALL_GRAPH) | BIT(DETAILS) | BIT(LOCATIONS) |
		   BIT(ACCUMULATED) | BIT(INCLUSIVE) | BIT(TREE) | BIT(OWNERS) | BIT(NAMES) |
		   BIT(XML) | BIT(STACKS),
	[WALL] = BIT(SYMBOLS) | BIT(CALL_GRAPH) | BIT(DETAILS) | BIT(LOCATIONS) | BIT(ACCUMULATED) |
		 BIT(INCLUSIVE) | BIT(TREE) | BIT(HEALTH) | BIT(NAMES) | BIT(XML) | BIT(STACKS) |
		 BIT(DIFFERENTIAL),
	[XML] = BIT(ACCUMULATED) | BIT(GLOBAL_PERCENT) | BIT(INCLUSIVE) | BIT(TREE) | BIT(OWNERS),
	[DIFFERENTIAL] =
		BIT(DETAILS) | BIT(TREE) | BIT(OWNERS) | BIT(HEALTH) | BIT(XML) | BIT(STACKS),
	[TIMELINE] = ~(BIT(TIMELINE) | BIT(OWNERS) | BIT(MERGE_LIB) | BIT(EXCLUDE_DEPENDENT)),
	[BOOT] = ~BIT(BOOT),
	[MERGE_LIB] = BIT(EXCLUDE_DEPENDENT),
	[SECONDS] = BIT(HEALTH),
};

static struct op_error *refuse_together(enum feature a, enum feature b)
{
	return op_error_advise(op_error_new(EINVAL, "%s cannot be combined with %s",
					    feature_names[a], feature_names[b]),
			       a == WALL ?
				       "For the functions that wait, give event:" OP_OFF_CPU_NAME
				       " in place of --wall." :
				       "Leave one of them out.");
}

static struct op_error *check_features(const bool used[FEATURES])
{
	for (enum feature a = 0; a < FEATURES; a++)
		for (enum feature b = 0; b < FEATURES; b++)
			if (used[a] && used[b] && (conflicts[a] & BIT(b)))
				return refuse_together(a, b);
	// Details are then an address's samples, and with -c a call's.
	if (used[DETAILS] && (used[CALL_GRAPH] ? used[XML] : used[INCLUSIVE]))
		return used[CALL_GRAPH] ?
			       op_error_advise(
				       op_error_new(EINVAL,
						    "XML has no place for the calls of -c -d"),
				       "Leave out -d, or write text.") :
			       refuse_together(INCLUSIVE, DETAILS);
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

static enum op_view choose_view(const struct op_report_options *options, const bool used[FEATURES])
{
	if (used[WALL])
		return OP_VIEW_WALL;
	if (used[TIMELINE])
		return OP_VIEW_TIMELINE;
	if (used[BOOT])
		return OP_VIEW_BOOT;
	if (used[HEALTH] || used[TREE])
		return used[HEALTH] ? OP_VIEW_HEALTH : OP_VIEW_TREE;
	return used[SYMBOLS] || used[CALL_GRAPH] || used[DETAILS] || used[LOCATIONS] ||
			       used[ACCUMULATED] || used[INCLUSIVE] || used[NAMES] ||
			       used[DIFFERENTIAL] || options->view.addresses ||
			       options->inline_frames ?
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
	if (plan->view == OP_VIEW_TREE || plan->view == OP_VIEW_STACKS)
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
	return (struct op_subject_request){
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
			    .splits_compilations = options->view.details },
		.needs_stacks = plan->view == OP_VIEW_TREE	     ? "--tree" :
				view->inclusive			     ? "--inclusive" :
				view->arcs && options->inline_frames ? "-c with --inline" :
								       NULL,
		.wants_boot = plan->view == OP_VIEW_BOOT,
		.omits_caveats = plan->view == OP_VIEW_HEALTH,
	};
}

struct op_error *op_plan_report(const struct op_report_options *options, bool is_differential,
				const struct op_notices *notices, struct op_report_plan *ret)
{
	const struct op_shared_options *shared = &options->shared;
	OP_TRY(op_writer_choose(options->format ? options->format :
				options->xml	? "xml" :
						  NULL,
				options->output, &ret->writer));
	if (options->xml && ret->writer != &op_xml_writer)
		return op_error_advise(
			op_error_new(EINVAL, "--xml contradicts --format=%s", options->format),
			"Leave one of them out.");
	const bool used[FEATURES] = {
		[SYMBOLS] = options->symbols,
		[CALL_GRAPH] = options->view.arcs,
		[DETAILS] = options->view.details,
		[LOCATIONS] = options->view.locations,
		[ACCUMULATED] = options->view.accumulated,
		[GLOBAL_PERCENT] = options->view.global_percent,
		[INCLUSIVE] = options->view.inclusive,
		[TREE] = options->tree,
		[OWNERS] = options->owners && !options->wall,
		[HEALTH] = options->health,
		[WALL] = options->wall,
		[TIMELINE] = options->timeline_step,
		[BOOT] = options->boot,
		[NAMES] = shared->included.list.count || shared->excluded.list.count,
		[XML] = ret->writer->only_view == OP_VIEW_OUTLINE,
		[STACKS] = ret->writer->only_view == OP_VIEW_STACKS,
		[DIFFERENTIAL] = is_differential,
		[MERGE_LIB] = shared->merge & OP_MERGE_LIB,
		[EXCLUDE_DEPENDENT] = shared->exclude_dependent,
		[SECONDS] = shared->seconds,
	};
	OP_TRY(check_features(used));
	if (!is_differential &&
	    (options->view.checks_slowdown || options->view.work[OP_BEFORE] > 0))
		return op_error_advise(
			op_error_new(EINVAL, "%s compares two profiles, and there is only one",
				     options->view.checks_slowdown ? "--fail-above" : "--per"),
			"Give two specs in braces, as in: { session:previous } { }");
	ret->view = ret->writer->only_view ? ret->writer->only_view : choose_view(options, used);
	ret->ops = views[ret->view];
	settle_view_options(options, notices, ret);
	ret->request = request_for(options, ret, is_differential);
	return check_table(ret);
}
