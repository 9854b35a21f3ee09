// The order of the rows of symbols.
#pragma once

#include "pp/profile/graph.h"

/** Counts that are shown under a symbol's name: its own, or a link's. */
struct op_ranked {
	uint32_t symbol;
	enum op_role role;
	const uint64_t *counts;
	uint32_t place; // As a link has it.
};
OP_DEFINE_VECTOR(op_ranking, struct op_ranked)

/** By --sort and --reverse-sort. If they name lines or addresses, describe the symbols first. */
int op_compare_ranked(const struct op_graph *graph, const struct op_ranked *a,
		      const struct op_ranked *b);
/** Largest first, whatever the options say. */
void op_rank_by_count(const struct op_graph *graph, struct op_ranking *ranking);
struct op_error *op_describe_for_sorting(struct op_graph *graph);
/** The symbols that get rows of their own, in order. */
struct op_error *op_rank_symbols(struct op_graph *graph, struct op_ranking *ranking);
