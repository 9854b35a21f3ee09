// The timeline, as text.
#pragma once

#include "pp/profile/report.h"

void op_write_timeline(const struct op_report *report, FILE *out);
