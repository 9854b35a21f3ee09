// What a comparison of estimates comes to: whether it could tell, and whether a check fails.
#pragma once

#include "pp/profile/graph.h"

/** After op_judge_totals(). It gives the reasons as notices, and sets `has_failed`. */
void op_give_verdict(const struct op_graph *graph, struct op_report *report);
