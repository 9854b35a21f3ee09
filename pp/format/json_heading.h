// The members of a JSON report that come before its rows.
#pragma once

#include "pp/format/json_text.h"
#include "pp/profile/report.h"

// These give NULL when out of memory.
json_t *op_json_heading(const struct op_report *report);
json_t *op_json_change(const struct op_change *change);
