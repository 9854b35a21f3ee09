// Tells change from noise in a comparison of estimates: for each row, and for the total.
#pragma once

#include "pp/profile/graph.h"

/** Fill in the report's findings on the whole, from the joint graph. Do so before any row. */
struct op_error *op_judge_totals(const struct op_graph *graph, struct op_report *report);
/** The change in one column of a row of the joint graph. */
struct op_change op_change_of(const struct op_graph *graph, const struct op_report *report,
			      const uint64_t *counts, size_t column);
