// Rows that each stand for a function in an application, for the symbol table and the call graph.
#pragma once

#include "pp/profile/counter.h"
#include "pp/profile/views.h"

/** Zero it, and set the input and the counter's columns. */
struct op_symbol_rows {
	const struct op_view_input *input;
	struct op_counter own; // Each symbol's own samples. Its indexes name the symbols.
};

/** Counts that belong to a symbol: its own, or an arc's. */
struct op_ranked {
	uint32_t symbol;
	enum op_role role;
	const uint64_t *counts;
};
OP_DEFINE_VECTOR(op_ranking, struct op_ranked)

void op_symbol_rows_release(struct op_symbol_rows *rows);
/** The symbol for a node's frame, where it ran in the image `application`. */
struct op_error *op_symbol_rows_find(struct op_symbol_rows *rows, uint32_t application,
				     uint32_t node, uint32_t *ret);
/** Largest first; ties go by image, application, name and address. */
void op_symbol_rows_sort(const struct op_symbol_rows *rows, struct op_ranked *ranked, size_t count);
/** All symbols, sorted, with their totals. This also settles whether applications are shown. */
struct op_error *op_symbol_rows_rank(const struct op_symbol_rows *rows, struct op_ranking *ranking,
				     struct op_u64s *totals, struct op_report *report);
struct op_error *op_symbol_rows_add(const struct op_symbol_rows *rows,
				    const struct op_ranked *ranked, const struct op_u64s *totals,
				    struct op_report *report);
