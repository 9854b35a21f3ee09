// Rules for code that DWARF does not describe: known stretches, Go, and what reading it shows.
#pragma once

#include "daemon/unwind/rule.h"

struct op_rule_draft {
	struct op_rule rule;
	struct op_recipe recipes[OP_REGISTERS];
};

/** Fills a zeroed draft. False if a DWARF rule for the same place should go before it. */
bool op_draft_rule(const struct op_arch *arch, const struct op_unwind_tables *tables,
		   struct op_rule_key key, struct op_rule_draft *draft);
