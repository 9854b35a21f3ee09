#include "pp/format/timeline.h"

#include <inttypes.h>

#include "libutil/printable.h"

#define TENTH (OP_SECOND / 10)

static void put_percent(bool is_known, double percent, FILE *out)
{
	if (is_known)
		fprintf(out, " %8.1f", percent);
	else
		fprintf(out, " %8s", "-");
}

static void write_step(const struct op_timeline_row *row, bool with_tenths, FILE *out)
{
	fputs(op_date_of(row->start.wall).text, out);
	if (with_tenths)
		fprintf(out, ".%" PRIu64, row->start.wall / TENTH % 10);
	fprintf(out, " %8.1f", op_seconds(row->recorded));
	put_percent(row->has_load, row->busy, out);
	put_percent(row->has_load, row->io_wait, out);
	fprintf(out, " %10" PRIu64, row->samples);
	put_percent(row->samples, row->top.percent, out);
	fputs("  ", out);
	op_print_text(out, row->text ? row->text : "-", OP_ESCAPE_AS_HEX);
	fputc('\n', out);
}

void op_write_timeline(const struct op_report *report, FILE *out)
{
	bool with_tenths = report->profile->timeline.steps.length % OP_SECOND;
	if (report->has_header)
		fprintf(out, "%-*s %8s %8s %8s %10s %8s  top consumer\n", with_tenths ? 21 : 19,
			"time", "seconds", "busy %", "iowait %", "samples", "top %");
	OP_VECTOR_FOR_EACH(row, &report->timeline) {
		if (row->is_break)
			fprintf(out, "-- %s\n", row->text);
		else
			write_step(row, with_tenths, out);
	}
	for (size_t i = 0; report->has_header && i < report->findings.count; i++)
		fprintf(out, "%s%s\n", i ? "" : "\n", report->findings.items[i].what);
}
