// The symbol table: each function's own samples.
#include "pp/profile/symbol_rows.h"

static struct op_error *build_symbols(const struct op_view_input *input, struct op_report *report)
{
	OP_SCOPED(op_symbol_rows) rows = { .input = input,
					   .own.columns = input->profile->events.count };
	OP_VECTOR_FOR_EACH(group, &input->profile->groups) {
		uint32_t symbol;
		OP_TRY(op_symbol_rows_find(&rows, group->key.application, group->key.stack,
					   &symbol));
		op_counter_row(&rows.own, symbol)[group->key.event] += group->amount.count;
	}
	OP_SCOPED(op_ranking) ranking = { 0 };
	OP_SCOPED(op_u64s) totals = { 0 };
	OP_TRY(op_symbol_rows_rank(&rows, &ranking, &totals, report));
	OP_VECTOR_FOR_EACH(ranked, &ranking)
		if (op_reaches(ranked->counts, &totals, input->threshold))
			OP_TRY(op_symbol_rows_add(&rows, ranked, &totals, report));
	return NULL;
}

const struct op_view_ops op_symbols_view = { OP_BY_EVENT, OP_MATCH_LEAF, build_symbols };
