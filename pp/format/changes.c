#include "pp/format/changes.h"

#include <math.h>

#include "libutil/printable.h"

const char *op_change_heading(enum op_change_field field)
{
	static const char *const headings[OP_CHANGE_FIELDS] = { "before", "after", "change", "+/-",
								"verdict" };
	return headings[field];
}

static const char *verdict_on(const struct op_change *change, bool is_time)
{
	if (!change->is_significant)
		return "-";
	if (change->after > change->before)
		return is_time ? "slower" : "more";
	return is_time ? "faster" : "fewer";
}

struct op_amount_text op_format_change_field(const struct op_report *report, size_t column,
					     const struct op_change *change,
					     enum op_change_field field)
{
	const double values[] = { change->before, change->after, change->after - change->before,
				  change->margin };
	struct op_amount_text out = { "?" };
	if (field == OP_FIELD_VERDICT)
		snprintf(out.text, sizeof(out.text), "%s",
			 verdict_on(change,
				    op_column_event(report->profile, column)->measure.is_time));
	else if (isfinite(values[field]))
		snprintf(out.text, sizeof(out.text), field == OP_FIELD_CHANGE ? "%+.*f" : "%.*f",
			 op_decimals_for(report->changes.columns.items[column].grain),
			 values[field]);
	return out;
}

const char *op_basis_of(const struct op_changes *changes)
{
	return changes->work[OP_BEFORE] > 0 ? "unit of work" :
	       changes->by_run		    ? "run" :
					      "second recorded";
}

static void write_basis(const struct op_report *report, FILE *out)
{
	const struct op_changes *changes = &report->changes;
	fprintf(out, changes->by_run ? "Compared %.0f and %.0f runs" : "Compared %.1f and %.1f s",
		changes->exposure[OP_BEFORE], changes->exposure[OP_AFTER]);
	if (changes->work[OP_BEFORE] > 0)
		fprintf(out, ", with %.15g and %.15g units of work in %s", changes->work[OP_BEFORE],
			changes->work[OP_AFTER], changes->by_run ? "each" : "all");
	fprintf(out, ". The margins are from %s, and allow for %stesting %zu function%s\n",
		!changes->knows_spread ? "sampling error alone" :
		changes->by_run	       ? "the spread between runs" :
					 "the spread over time",
		changes->knows_spread && !changes->took_turns ? "drift and for " : "",
		changes->functions, changes->functions == 1 ? "" : "s");
}

static void write_total(const struct op_report *report, size_t column, FILE *out)
{
	const struct op_profile_event *event = op_column_event(report->profile, column);
	const struct op_change *total = &report->changes.columns.items[column].total;
	struct op_amount_text fields[OP_CHANGE_FIELDS];
	for (enum op_change_field field = 0; field < OP_CHANGE_FIELDS; field++)
		fields[field] = op_format_change_field(report, column, total, field);
	fputs("Total ", out);
	op_print_text(out, event->event.name, OP_ESCAPE_AS_HEX);
	fprintf(out, ", in %s for each %s: %s before, %s after, %s +/- %s",
		op_estimate_heading(event), op_basis_of(&report->changes),
		fields[OP_FIELD_BEFORE].text, fields[OP_FIELD_AFTER].text,
		fields[OP_FIELD_CHANGE].text, fields[OP_FIELD_MARGIN].text);
	if (total->before > 0)
		fprintf(out, " (%+.1f%%)", 100 * (total->after / total->before - 1));
	fprintf(out, ": %s\n",
		total->is_significant ? fields[OP_FIELD_VERDICT].text : "no significant change");
}

void op_write_changes(const struct op_report *report, FILE *out)
{
	op_write_measures(report->baseline, "Before: ", out);
	op_write_measures(report->profile, "After: ", out);
	write_basis(report, out);
	for (size_t column = 0; column < report->changes.columns.count; column++)
		write_total(report, column, out);
}
