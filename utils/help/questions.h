// ophelp's short answers, which scripts read. Each is one line on `out`.
#pragma once

#include "libop/events/plan.h"

struct op_question {
	struct op_catalog *catalog;
	struct op_event_specs specs;
	bool with_stacks;
	const struct op_notices *notices;
	FILE *out;
};

struct op_error *op_tell_default_event(const struct op_question *question);
struct op_error *op_tell_counters(const struct op_question *question);

// These are about the first spec.
struct op_error *op_tell_code(const struct op_question *question);
struct op_error *op_tell_unit_mask(const struct op_question *question);
struct op_error *op_tell_extra_mask(const struct op_question *question);
