// The views: each asks for a grouping of the profile, and computes a report from it.
#pragma once

#include "pp/profile/report.h"
#include "pp/symbols/resolver.h"

struct op_view_input {
	const struct op_profile *profile;
	struct op_resolver *resolver;
	double threshold; // In percent. Rows below it are hidden, and still count in totals.
	bool long_names;
	bool with_locations;
};

struct op_view_ops {
	unsigned int grouping;
	enum op_image_rule image_rule;
	struct op_error *(*build)(const struct op_view_input *input, struct op_report *report);
};

extern const struct op_view_ops op_summary_view, op_symbols_view, op_call_graph_view,
	op_stacks_view, op_health_view;
