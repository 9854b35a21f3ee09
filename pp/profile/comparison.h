// Lays two profiles over each other, function by function.
#pragma once

#include "pp/profile/graph.h"

/**
 * Fill `graph`, which has room for both, from its input and that input's baseline. The report
 * learns whether rows must name their applications.
 */
struct op_error *op_compare_profiles(struct op_graph *graph, struct op_report *report);
