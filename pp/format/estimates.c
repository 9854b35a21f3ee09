#include "pp/format/estimates.h"

#include <inttypes.h>
#include <math.h>

#include "libutil/printable.h"

#define MOST_DECIMALS 15

int op_decimals_for(double least)
{
	// A little over, so that a period of just under 1 ms is shown as one of 1 ms is.
	return least > 0 ? (int)fmin(fmax(ceil(-log10(least * 1.05)), 0), MOST_DECIMALS) : 0;
}

struct op_amount_text op_format_estimate(const struct op_profile_event *event, double value)
{
	struct op_amount_text out;
	snprintf(out.text, sizeof(out.text), "%.*f", op_decimals_for(op_worth_of_sample(event)),
		 value);
	return out;
}

const char *op_estimate_heading(const struct op_profile_event *event)
{
	return event->measure.is_time ? "seconds" : op_event_unit(event->event.kind);
}

static void write_amount(const struct op_profile_event *each, const char *before, double amount,
			 const char *after, FILE *out)
{
	fprintf(out, "%s%s%s%s", before,
		op_format_estimate(each, amount * op_estimate_unit(each)).text,
		each->measure.is_time ? " s" : "", after);
}

static void write_allowances(const struct op_profile_event *each, FILE *out)
{
	const struct op_measure *measure = &each->measure;
	const struct {
		double amount;
		const char *cause;
	} allowances[] = {
		{ measure->for_loss, " for lost samples" },
		{ measure->for_turns, " for time without a counter" },
		{ measure->for_throttling, " for throttling" },
	};
	bool has_any = false;
	for (size_t i = 0; i < OP_COUNT(allowances); i++) {
		if (allowances[i].amount <= 0)
			continue;
		write_amount(each, has_any ? ", " : " (with ", allowances[i].amount,
			     allowances[i].cause, out);
		has_any = true;
	}
	fputs(has_any ? ")" : "", out);
}

static void write_measure(const struct op_profile_event *each, FILE *out)
{
	const struct op_measure *measure = &each->measure;
	op_print_text(out, each->event.name, OP_ESCAPE_AS_HEX);
	if (measure->runs > 1)
		fprintf(out, " in all %" PRIu32 " runs", measure->runs);
	write_amount(each, ": ", measure->sampled,
		     op_event_is_timed(&each->event) ? " timed" : " sampled", out);
	write_allowances(each, out);
	if (!measure->lacks_whole) {
		write_amount(each, ", ", op_unsampled(measure), " unsampled", out);
		fprintf(out, " (%.1f%%)", 100 * op_unsampled(measure) / measure->whole);
		write_amount(each, " of ", measure->whole,
			     !measure->is_time	 ? " counted" :
			     !each->event.kernel ? " of user time" :
			     !each->event.user	 ? " of kernel time" :
						   " of CPU time",
			     out);
	}
	if (measure->cycles > 0)
		fprintf(out, ", at a measured %.0f MHz", 1000 * measure->cycles / measure->sampled);
}

void op_write_measures(const struct op_profile *profile, const char *prefix, FILE *out)
{
	OP_VECTOR_FOR_EACH(each, &profile->events) {
		fputs(prefix, out);
		write_measure(each, out);
		fputc('\n', out);
	}
}
