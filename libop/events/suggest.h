// The errors for names that a catalog lacks, with the nearest that it has.
#pragma once

#include "libop/events/catalog.h"

OP_ERROR_RESULT struct op_error *op_suggest_event(struct op_catalog *catalog, const char *name);
OP_ERROR_RESULT struct op_error *op_suggest_cpu_type(const char *name);
