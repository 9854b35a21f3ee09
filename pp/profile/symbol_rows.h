// Makes the rows of a symbol: its own, its addresses', and its callers' and callees'.
#pragma once

#include "pp/profile/ranking.h"

OP_DEFINE_VECTOR(op_rankings, struct op_ranking)

/** Zero it, and set the graph, which must be complete, and the report. */
struct op_symbol_rows {
	struct op_graph *graph;
	struct op_report *report;
	struct op_rankings callers, callees, details; // For each symbol.
	struct op_u64s running;
};

/** This also settles which columns the report has. */
struct op_error *op_symbol_rows_start(struct op_symbol_rows *rows);
void op_symbol_rows_release(struct op_symbol_rows *rows);

/** Add all the rows of one of op_rank_symbols(), unless it is below the threshold. */
struct op_error *op_add_symbol_rows(struct op_symbol_rows *rows, const struct op_ranked *symbol);
/** The names, address and line of a row, which has no cells yet. Its id is its symbol's. */
struct op_error *op_row_for(struct op_symbol_rows *rows, const struct op_ranked *ranked,
			    struct op_row *ret);
