// Plain text. Scripts and gprof2dot parse it, so every width and space is the original's.
#include <inttypes.h>

#include "libutil/printable.h"
#include "pp/format/writer.h"

#define NUMBER_WIDTH 9
#define LOCATION_WIDTH 28
#define NAME_WIDTH 25
#define TITLE_WIDTH 17
#define RULE "-------------------------------------------------------------------------------\n"

struct percent_text {
	char text[16];
};

static struct percent_text format_percent(double percent)
{
	struct percent_text out = { "      0" };
	if (percent > 0)
		snprintf(out.text, sizeof(out.text), percent > 0.001 ? "%7.4f" : "%7.1e", percent);
	out.text[7] = 0; // 100.0000 loses a digit.
	return out;
}

static size_t put(FILE *out, const char *text)
{
	return op_print_text(out, text, OP_ESCAPE_AS_HEX);
}

static void pad(FILE *out, size_t used, size_t width)
{
	fprintf(out, "%*s", used < width ? (int)(width - used) : 1, "");
}

static void put_cell(FILE *out, const char *text, size_t width)
{
	pad(out, put(out, text), width);
}

static void put_counts(FILE *out, const struct op_cell *cell)
{
	pad(out, fprintf(out, "%" PRIu64, cell->count), NUMBER_WIDTH);
	put_cell(out, format_percent(cell->percent).text, NUMBER_WIDTH);
}

static void write_header(const struct op_profile *profile, FILE *out)
{
	const struct op_host *host = &profile->circumstances.newest.host;
	fputs("CPU: ", out);
	put(out, host->cpu_name);
	if (host->cpu_khz)
		fprintf(out, ", speed %g MHz (estimated)", (double)host->cpu_khz / 1000);
	OP_VECTOR_FOR_EACH(each, &profile->events) {
		const struct op_event *event = &each->event;
		fputs("\nCounted ", out);
		put(out, event->name);
		fputs(" events (", out);
		put(out, event->description);
		fprintf(out, ") with a unit mask of 0x%02" PRIx64 " (%s) count %" PRIu64,
			event->unit_mask, event->unit_mask ? "mandatory" : "No unit mask",
			event->count);
	}
	fputc('\n', out);
}

static void write_summary_heading(const struct op_profile_events *events, const char *indent,
				  FILE *out)
{
	fputs(indent, out);
	OP_VECTOR_FOR_EACH(each, events) {
		char title[OP_EVENT_NAME_SIZE + 32];
		int length = snprintf(title, sizeof(title), "%s:%" PRIu64, each->event.name,
				      each->event.count);
		if (length > TITLE_WIDTH)
			snprintf(title + TITLE_WIDTH - 3, 4, "...");
		fprintf(out, "%*s", OP_MAX(TITLE_WIDTH - length, 0), "");
		put(out, title);
		fputc('|', out);
	}
	const char *const lines[] = { "  samples|      %|", "------------------" };
	for (size_t line = 0; line < OP_COUNT(lines); line++) {
		fprintf(out, "\n%s", indent);
		for (size_t i = 0; i < events->count; i++)
			fputs(lines[line], out);
	}
	fputc('\n', out);
}

static void write_summary(const struct op_report *report, FILE *out)
{
	const struct op_profile_events *events = &report->profile->events;
	if (report->has_header)
		write_summary_heading(events, "", out);
	OP_VECTOR_FOR_EACH(row, &report->rows) {
		const char *indent = row->role == OP_ROW_DEPENDENT ? "\t" : "";
		if (report->has_header && *indent && row[-1].role == OP_ROW_MAIN)
			write_summary_heading(events, indent, out);
		fputs(indent, out);
		for (const struct op_cell *cell = report->cells.items + row->first_cell;
		     cell < report->cells.items + row->first_cell + events->count; cell++)
			fprintf(out, "%9" PRIu64 " %s ", cell->count,
				format_percent(cell->percent).text);
		put(out, row->image);
		fputc('\n', out);
	}
}

static void write_table_heading(const struct op_report *report, FILE *out)
{
	for (size_t i = 0; i < report->profile->events.count; i++) {
		put_cell(out, "samples", NUMBER_WIDTH);
		put_cell(out, "%", NUMBER_WIDTH);
	}
	if (report->shows_location)
		put_cell(out, "linenr info", LOCATION_WIDTH);
	if (report->shows_image)
		put_cell(out, "image name", NAME_WIDTH);
	if (report->shows_application)
		put_cell(out, "app name", NAME_WIDTH);
	fputs("symbol name\n", out);
}

static void write_table_row(const struct op_report *report, const struct op_row *row, FILE *out)
{
	fputs(row->role == OP_ROW_MAIN ? "" : "  ", out);
	for (size_t i = 0; i < report->profile->events.count; i++)
		put_counts(out, &report->cells.items[row->first_cell + i]);
	if (report->shows_location) {
		size_t used = put(out, row->file ? row->file : "(no location information)");
		used += row->file ? fprintf(out, ":%u", row->line) : 0;
		pad(out, used, LOCATION_WIDTH);
	}
	if (report->shows_image)
		put_cell(out, row->image, NAME_WIDTH);
	if (report->shows_application)
		put_cell(out, row->application, NAME_WIDTH);
	put(out, row->symbol);
	fputs(row->role == OP_ROW_SELF ? " [self]\n" : "\n", out);
}

static bool is_below_symbol(enum op_role role)
{
	return role == OP_ROW_CALLEE || role == OP_ROW_SELF;
}

static void write_table(const struct op_report *report, FILE *out)
{
	const char *rule = report->view == OP_VIEW_CALL_GRAPH ? RULE : "";
	if (report->has_header)
		write_table_heading(report, out);
	fputs(rule, out);
	OP_VECTOR_FOR_EACH(row, &report->rows) {
		write_table_row(report, row, out);
		if (is_below_symbol(row->role) &&
		    (row + 1 == report->rows.items + report->rows.count ||
		     !is_below_symbol(row[1].role)))
			fputs(rule, out);
	}
}

static void write_health(const struct op_report *report, FILE *out)
{
	OP_VECTOR_FOR_EACH(finding, &report->findings) {
		int indent = 2 * (int)finding->depth;
		if (finding->has_count) {
			fputs(finding->depth ? "" : "\n", out);
			put_counts(out, &finding->cell);
		}
		fprintf(out, "%*s", indent, "");
		put(out, finding->what);
		fputc('\n', out);
		if (finding->remedy)
			fprintf(out, "%*sRemedy: %s\n",
				indent + 2 + (finding->has_count ? 2 * NUMBER_WIDTH : 0), "",
				finding->remedy);
	}
}

static void write_text(const struct op_report *report, FILE *out)
{
	if (report->has_header)
		write_header(report->profile, out);
	if (report->view == OP_VIEW_SUMMARY)
		write_summary(report, out);
	else if (report->view == OP_VIEW_HEALTH)
		write_health(report, out);
	else
		write_table(report, out);
}

const struct op_writer_ops op_text_writer = { .name = "text", .write = write_text };
