// How much of its history the daemon keeps.
#pragma once

#include "libop/quantity.h"

/** 0 is no limit. */
struct op_keep {
	uint64_t size, age;
};

/** A size, an age, both with a comma between, or "all". */
struct op_error *op_parse_keep(const char *text, struct op_keep *ret);
/** As it can be parsed again. */
struct op_quantity_text op_keep_text(struct op_keep keep);
