// The table of --wall, as text.
#pragma once

#include "pp/profile/report.h"

void op_write_wall(const struct op_report *report, FILE *out);
