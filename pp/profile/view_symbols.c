// The symbol table and the call graph, of one profile or of two that are compared.
#include "pp/profile/caveats.h"
#include "pp/profile/changes.h"
#include "pp/profile/comparison.h"
#include "pp/profile/symbol_rows.h"
#include "pp/profile/verdict.h"

static struct op_error *build_symbols(const struct op_view_input *input, struct op_report *report)
{
	size_t columns = op_row_width(input->profile) +
			 (input->baseline ? op_row_width(input->baseline->profile) : 0);
	OP_SCOPED(op_graph) graph = op_graph_for(input, columns);
	OP_TRY(input->baseline ? op_compare_profiles(&graph, report) : op_graph_count(&graph));
	if (input->options->arcs && !graph.arcs.list.count)
		op_explain_lack_of_arcs(input->profile, input->notices);
	if (input->baseline && input->profile->query.estimates) {
		OP_TRY(op_judge_totals(&graph, report));
		op_give_verdict(&graph, report);
	}

	OP_SCOPED(op_ranking) ranking = { 0 };
	OP_SCOPED(op_symbol_rows) rows = { .graph = &graph, .report = report };
	OP_TRY(op_rank_symbols(&graph, &ranking));
	OP_TRY(op_symbol_rows_start(&rows));
	OP_VECTOR_FOR_EACH(symbol, &ranking)
		OP_TRY(op_add_symbol_rows(&rows, symbol));
	return NULL;
}

const struct op_view_ops op_symbols_view = { OP_BY_EVENT, OP_MATCH_LEAF, OP_SPLIT_COLUMNS,
					     build_symbols };
