// Seconds and estimated events as text, and the header lines that say what they allow for.
#pragma once

#include <stdio.h>

#include "pp/profile/estimates.h"

struct op_amount_text {
	char text[48];
};

/** Enough decimals to show an amount of `least`. */
int op_decimals_for(double least);
/** With enough decimals for one of the event's samples. */
struct op_amount_text op_format_estimate(const struct op_profile_event *event, double value);
/** "seconds", "cycles" or "events". */
const char *op_estimate_heading(const struct op_profile_event *event);
/** A line for each event, which starts with `prefix`. */
void op_write_measures(const struct op_profile *profile, const char *prefix, FILE *out);
