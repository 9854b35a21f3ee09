// Plain text. Scripts and gprof2dot parse it, so every width and space is the original's.
#include <inttypes.h>

#include "libutil/printable.h"
#include "pp/format/changes.h"
#include "pp/format/header.h"
#include "pp/format/timeline.h"
#include "pp/format/wall.h"
#include "pp/format/writer.h"
#include "pp/profile/columns.h"

#define NUMBER_WIDTH 9
#define RUNNING_WIDTH 14
#define RUNNING_PERCENT_WIDTH 11
#define ESTIMATE_WIDTH 12
#define CHANGE_WIDTH 10
#define LOCATION_WIDTH 28
#define NAME_WIDTH 25
#define TITLE_WIDTH 17
#define ESTIMATE_RULE "--------------------------"
#define RULE "-------------------------------------------------------------------------------\n"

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

static void put_title(const struct op_profile *profile, const struct op_column *column, FILE *out)
{
	const struct op_event *event = &profile->events.items[column->values[OP_AXIS_EVENT]].event;
	const char *name = profile->axis ? op_axis_name(profile->axis) : event->name;
	uint64_t value = profile->axis ? column->values[profile->axis] : event->count;
	char title[OP_EVENT_NAME_SIZE + 32];
	int length = profile->axis && value == OP_ALL ?
			     snprintf(title, sizeof(title), "%s:all", name) :
			     snprintf(title, sizeof(title), "%s:%" PRIu64, name, value);
	int width = TITLE_WIDTH + (profile->query.estimates ? (int)strlen(ESTIMATE_RULE) : 0);
	if (length > width)
		snprintf(title + width - 3, 4, "...");
	fprintf(out, "%*s", OP_MAX(width - length, 0), "");
	put(out, title);
	fputc('|', out);
}

static void write_summary_heading(const struct op_profile *profile, const char *indent, FILE *out)
{
	fputs(indent, out);
	OP_VECTOR_FOR_EACH(column, &profile->columns)
		put_title(profile, column, out);
	fprintf(out, "\n%s", indent);
	for (size_t i = 0; i < profile->columns.count; i++) {
		fputs("  samples|      %|", out);
		if (profile->query.estimates)
			fprintf(out, "%*s|%*s|", ESTIMATE_WIDTH,
				op_estimate_heading(op_column_event(profile, i)), ESTIMATE_WIDTH,
				"+/-");
	}
	fprintf(out, "\n%s", indent);
	for (size_t i = 0; i < profile->columns.count; i++)
		fprintf(out, "------------------%s", profile->query.estimates ? ESTIMATE_RULE : "");
	fputc('\n', out);
}

static void write_summary_share(const struct op_profile *profile, size_t column,
				const struct op_share *share, FILE *out)
{
	const struct op_profile_event *event = op_column_event(profile, column);
	fprintf(out, "%9" PRIu64 " %s ", share->count, op_format_percent(share->percent).text);
	if (profile->query.estimates)
		fprintf(out, "%*s %*s ", ESTIMATE_WIDTH,
			op_format_estimate(event, share->estimate.value).text, ESTIMATE_WIDTH,
			op_format_estimate(event, share->estimate.margin).text);
}

static void write_summary(const struct op_report *report, FILE *out)
{
	if (report->has_header)
		write_summary_heading(report->profile, "", out);
	OP_VECTOR_FOR_EACH(row, &report->rows) {
		const char *indent = row->role == OP_ROW_IMAGE ? "\t" : "";
		if (report->has_header && *indent && row[-1].role == OP_ROW_OWNER)
			write_summary_heading(report->profile, indent, out);
		fputs(indent, out);
		for (size_t i = 0; i < report->profile->columns.count; i++)
			write_summary_share(report->profile, i,
					    &report->cells.items[row->first_cell + i].share, out);
		put(out, row->image);
		fputc('\n', out);
	}
}

static void put_estimate_heading(const char *prefix, const struct op_profile_event *event,
				 FILE *out)
{
	size_t used = put(out, prefix);
	pad(out, used + put(out, op_estimate_heading(event)), ESTIMATE_WIDTH + used);
}

static size_t width_of_field(const struct op_report *report, size_t column,
			     enum op_change_field field)
{
	const struct op_change *total = &report->changes.columns.items[column].total;
	size_t widest =
		strlen(op_format_change_field(report, column, total,
					      total->before > total->after ? OP_FIELD_BEFORE :
									     OP_FIELD_AFTER)
			       .text);
	return field == OP_FIELD_VERDICT ? NUMBER_WIDTH : OP_MAX(widest + 3, NUMBER_WIDTH);
}

static void write_table_heading(const struct op_report *report, FILE *out)
{
	bool shows_estimates = report->profile->query.estimates && !report->shows_change;
	if (report->shows_vma)
		put_cell(out, "vma", NUMBER_WIDTH);
	for (size_t i = 0; i < report->profile->columns.count; i++) {
		const struct op_profile_event *event = op_column_event(report->profile, i);
		put_cell(out, "samples", NUMBER_WIDTH);
		if (report->shows_running)
			put_cell(out, "cum. samples", RUNNING_WIDTH);
		put_cell(out, "%", NUMBER_WIDTH);
		if (report->shows_running)
			put_cell(out, "cum. %", RUNNING_PERCENT_WIDTH);
		if (report->shows_change)
			put_cell(out, "diff %", CHANGE_WIDTH);
		for (enum op_change_field field = 0; report->baseline && field < OP_CHANGE_FIELDS;
		     field++)
			put_cell(out, op_change_heading(field), width_of_field(report, i, field));
		if (shows_estimates) {
			put_estimate_heading("", event, out);
			put_cell(out, "+/-", ESTIMATE_WIDTH);
		}
		if (shows_estimates && report->shows_running)
			put_estimate_heading("cum. ", event, out);
		if (report->shows_self) {
			put_cell(out, "self", NUMBER_WIDTH);
			put_cell(out, "self %", NUMBER_WIDTH);
		}
		if (shows_estimates && report->shows_self)
			put_estimate_heading("self ", event, out);
	}
	if (report->shows_location)
		put_cell(out, "linenr info", LOCATION_WIDTH);
	if (report->shows_image)
		put_cell(out, "image name", NAME_WIDTH);
	if (report->owner_heading)
		put_cell(out, report->owner_heading, NAME_WIDTH);
	fputs("symbol name\n", out);
}

// A row's last cell is not padded, so each cell pads the one before it.
struct line {
	FILE *out;
	size_t used, width;
};

static FILE *next_cell(struct line *line, size_t width)
{
	if (line->width)
		pad(line->out, line->used, line->width);
	line->width = width;
	return line->out;
}

static void add_text(struct line *line, const char *text, size_t width)
{
	line->used = put(next_cell(line, width), text);
}

static void add_count(struct line *line, uint64_t count, size_t width)
{
	line->used = fprintf(next_cell(line, width), "%" PRIu64, count);
}

static void add_estimate(struct line *line, const char *prefix,
			 const struct op_profile_event *event, double value)
{
	add_text(line, op_format_estimate(event, value).text, ESTIMATE_WIDTH + strlen(prefix));
}

static void add_column(const struct op_report *report, size_t column, const struct op_cell *cell,
		       struct line *line)
{
	const struct op_profile_event *event = op_column_event(report->profile, column);
	bool shows_estimates = report->profile->query.estimates && !report->shows_change;
	bool is_gone = cell->presence == OP_ONLY_IN_FIRST;
	add_count(line, cell->share.count, NUMBER_WIDTH);
	if (report->shows_running)
		add_count(line, cell->running.count, RUNNING_WIDTH);
	add_text(line, is_gone ? "---" : op_format_percent(cell->share.percent).text, NUMBER_WIDTH);
	if (report->shows_running)
		add_text(line, op_format_percent(cell->running.percent).text,
			 RUNNING_PERCENT_WIDTH);
	if (report->shows_change)
		add_text(line,
			 is_gone	? "---" :
			 cell->presence ? "+++" :
					  op_format_change(cell->change).text,
			 CHANGE_WIDTH);
	for (enum op_change_field field = 0; report->baseline && field < OP_CHANGE_FIELDS; field++)
		add_text(line, op_format_change_field(report, column, &cell->estimated, field).text,
			 width_of_field(report, column, field));
	if (shows_estimates) {
		add_estimate(line, "", event, cell->share.estimate.value);
		add_estimate(line, "", event, cell->share.estimate.margin);
	}
	if (shows_estimates && report->shows_running)
		add_estimate(line, "cum. ", event, cell->running.estimate.value);
	if (report->shows_self) {
		add_count(line, cell->self.count, NUMBER_WIDTH);
		add_text(line, op_format_percent(cell->self.percent).text, NUMBER_WIDTH);
	}
	if (shows_estimates && report->shows_self)
		add_estimate(line, "self ", event, cell->self.estimate.value);
}

static void write_table_row(const struct op_report *report, const struct op_row *row, FILE *out)
{
	struct line line = { .out = out };
	bool has_place = row->role != OP_ROW_OWNER;
	fputs(has_place && row->role != OP_ROW_SYMBOL ? "  " : "", out);
	if (report->shows_vma)
		line.used = fprintf(next_cell(&line, NUMBER_WIDTH), "%0*" PRIx64,
				    report->has_wide_vma ? 16 : 8, row->vma);
	for (size_t i = 0; i < report->profile->columns.count; i++)
		add_column(report, i, &report->cells.items[row->first_cell + i], &line);
	if (report->shows_location) {
		const char *file = row->source.file;
		add_text(&line,
			 file	   ? file :
			 has_place ? "(no location information)" :
				     "",
			 LOCATION_WIDTH);
		line.used += file ? fprintf(out, ":%u", row->source.line) : 0;
	}
	if (row->role != OP_ROW_DETAIL) {
		if (report->shows_image)
			add_text(&line, has_place ? row->image : "", NAME_WIDTH);
		if (report->owner_heading)
			add_text(&line, row->application, NAME_WIDTH);
		fprintf(next_cell(&line, 0), "%*s", 2 * (int)row->depth, "");
		put(out, row->symbol);
	}
	fputs(row->role == OP_ROW_SELF ? " [self]\n" : "\n", out);
}

static bool is_below_symbol(enum op_role role)
{
	return role == OP_ROW_CALLEE || role == OP_ROW_SELF;
}

static void write_table(const struct op_report *report, FILE *out)
{
	const char *rule = report->has_arcs ? RULE : "";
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

static void write_finding_share(const struct op_report *report, struct op_share share, FILE *out)
{
	if (report->view == OP_VIEW_BOOT) {
		fprintf(out, "%7.3f s %5.1f%%  ", op_seconds(share.count), share.percent);
		return;
	}
	pad(out, fprintf(out, "%" PRIu64, share.count), NUMBER_WIDTH);
	put_cell(out, op_format_percent(share.percent).text, NUMBER_WIDTH);
}

static void write_findings(const struct op_report *report, FILE *out)
{
	OP_VECTOR_FOR_EACH(finding, &report->findings) {
		int indent = 2 * (int)finding->depth;
		if (finding->has_count) {
			fputs(finding->depth ? "" : "\n", out);
			write_finding_share(report, finding->share, out);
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

static struct op_error *write_text(const struct op_report *report, FILE *out)
{
	if (report->has_header && report->view != OP_VIEW_BOOT)
		op_write_header(report->profile, "", out);
	if (report->has_header && report->baseline)
		op_write_changes(report, out);
	else if (report->has_header && report->profile->query.estimates)
		op_write_measures(report->profile, "", out);
	if (report->view == OP_VIEW_SUMMARY)
		write_summary(report, out);
	else if (report->view == OP_VIEW_TIMELINE)
		op_write_timeline(report, out);
	else if (report->view == OP_VIEW_WALL)
		op_write_wall(report, out);
	else if (report->view == OP_VIEW_HEALTH || report->view == OP_VIEW_BOOT)
		write_findings(report, out);
	else
		write_table(report, out);
	return NULL;
}

const struct op_writer_ops op_text_writer = { .name = "text",
					      .title = "text",
					      .write = write_text };
