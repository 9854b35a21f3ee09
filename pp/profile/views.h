// The views: each asks for a grouping of the profile, and computes a report from it.
#pragma once

#include "libutil/progress.h"
#include "pp/profile/name_filter.h"
#include "pp/profile/owners.h"
#include "pp/profile/report.h"

// In the order of their names for --sort, in which they break ties.
enum op_sort_key {
	OP_SORT_SAMPLE,
	OP_SORT_IMAGE,
	OP_SORT_APPLICATION,
	OP_SORT_SYMBOL,
	OP_SORT_SOURCE,
	OP_SORT_VMA,
	OP_SORT_KEYS,
};

struct op_source_places;

struct op_view_options {
	double threshold; // In percent. Rows below it are hidden, and still count in totals.
	enum op_sort_key sort_keys[OP_SORT_KEYS]; // Those that were named.
	size_t sort_key_count;
	int reverse, long_names, locations, addresses, accumulated, global_percent;
	int details, arcs, inclusive;
	bool checks_slowdown;
	double fail_above;     // In percent of the first profile's total.
	double work[OP_SIDES]; // 0 unless given.
	struct op_sample_request samples;

	// Of the code in the HTML page.
	int omits_code;
	enum op_demangling demangling;
	const struct op_source_places *source_places;
};

struct op_view_input {
	const struct op_view_options *options;
	const struct op_notices *notices;
	const struct op_profile *profile;
	struct op_resolver *resolver;
	struct op_name_filter *names;
	struct op_owners *owners;
	const struct op_view_input *baseline; // The first profile of a comparison; or NULL.
};

/** Declare the activity of going through the input's groups. */
#define OP_COUNTING_ACTIVITY(name, input)                                              \
	OP_ACTIVITY(name, (input)->notices, .what = "Naming and counting the samples", \
		    .total = (input)->profile->groups.count)

struct op_view_ops {
	unsigned int grouping;
	enum op_image_rule image_rule;
	enum op_split split;
	struct op_error *(*build)(const struct op_view_input *input, struct op_report *report);
};

extern const struct op_view_ops op_summary_view, op_symbols_view, op_tree_view, op_outline_view,
	op_stacks_view, op_timeline_view, op_health_view, op_wall_view, op_boot_view,
	op_samples_view, op_flame_view, op_page_view;

/** `what` is the view that needs that, as in "a list of stacks". */
struct op_error *op_require_stacks_of_one_event(const struct op_profile *profile, const char *what);

static inline bool op_sorts_by(const struct op_view_options *options, enum op_sort_key key)
{
	for (size_t i = 0; i < options->sort_key_count; i++)
		if (options->sort_keys[i] == key)
			return true;
	return false;
}
