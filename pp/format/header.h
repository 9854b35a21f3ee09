// What every text report has in common: the lines that say what was counted, and percentages.
#pragma once

#include <stdio.h>

#include "pp/profile/profile.h"

struct op_percent_text {
	char text[32];
};

/** Seven characters wide. */
struct op_percent_text op_format_percent(double percent);
/** With a sign, and as wide as it needs to be. */
struct op_percent_text op_format_change(double percent);
/** Each line starts with `prefix`. */
void op_write_header(const struct op_profile *profile, const char *prefix, FILE *out);
/** The event of the original's timer mode, which has no count. */
bool op_is_tick(const struct op_event *event);
