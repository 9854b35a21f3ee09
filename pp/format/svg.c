// A flame graph in SVG. It is whole without its script, which only adds zoom and search.
#include <inttypes.h>
#include <math.h>

#include "libutil/buffer_stream.h"
#include "libutil/text_width.h"
#include "pp/format/changes.h"
#include "pp/format/header.h"
#include "pp/format/writer.h"

extern const unsigned char op_flame_style[], op_flame_script[]; // From web/flame_graph.*.

// In pixels. A browser stretches the width to its window.
#define WIDTH 1200
#define MARGIN 12
#define INNER_WIDTH (WIDTH - 2 * MARGIN)
#define BAR_HEIGHT 32
#define ROW_HEIGHT 17
#define BASELINE 12
#define PADDING 3
#define COLUMN_WIDTH 7.25 // Of a monospaced font of 12 pixels.

#define LINE_COLUMNS ((size_t)(INNER_WIDTH / COLUMN_WIDTH))
#define LEAST_LABEL_COLUMNS 3
#define MOST_NAME_BYTES 500
#define ELLIPSIS "…"
#define SHADES 4 // As in the style sheet.

static const char *const kind_names[OP_BOX_KINDS] = { "heading", "program",   "library",
						      "kernel",	 "generated", "rest" };

// `text` is printable already.
static void put_start_of(FILE *out, char *text, size_t length)
{
	char next = text[length];
	text[length] = 0;
	op_print_text(out, text, OP_ESCAPE_FOR_XML);
	text[length] = next;
}

static void put_within(FILE *out, char *text, size_t columns)
{
	bool fits = !text[op_text_fit(text, columns)];
	put_start_of(out, text, op_text_fit(text, columns - !fits));
	fputs(fits ? "" : ELLIPSIS, out);
}

// By bytes, since any number of characters may have no width.
static char *printable_name(const char *name)
{
	OP_AUTO_FREE char *text = op_printable(name);
	if (!text || strlen(text) <= MOST_NAME_BYTES)
		return OP_TAKE(text);
	int length = MOST_NAME_BYTES;
	while ((text[length] & 0xc0) == 0x80)
		length--;
	return op_format("%.*s" ELLIPSIS, length, text);
}

static void put_amount(const struct op_report *report, const struct op_share *share, FILE *out)
{
	const struct op_profile_event *event = report->profile->events.items;
	if (op_event_is_timed(&event->event)) {
		fprintf(out, "%.6f s", op_seconds(share->count * OP_MICROSECOND));
		return;
	}
	if (report->profile->query.estimates)
		fprintf(out, "%s ± %s %s, ", op_format_estimate(event, share->estimate.value).text,
			op_format_estimate(event, share->estimate.margin).text,
			op_estimate_heading(event));
	fprintf(out, "%" PRIu64 " sample%s", share->count, share->count == 1 ? "" : "s");
}

static void put_change(const struct op_report *report, const struct op_change *change, FILE *out)
{
	if (report->baseline)
		fprintf(out, "\n%s before, %s after",
			op_format_change_field(report, 0, change, OP_FIELD_BEFORE).text,
			op_format_change_field(report, 0, change, OP_FIELD_AFTER).text);
	else
		fprintf(out, "\n%.2f%% before, %.2f%% after", change->before, change->after);
	if (change->before > 0 && change->after > 0)
		fprintf(out, ": %+.1f%%", 100 * (change->after / change->before - 1));
	else
		fputs(change->after > 0 ? ": new" : ": gone", out);
	if (change->after != change->before &&
	    fabs(change->after - change->before) <= change->margin)
		fputs(", within sampling error", out);
}

static void put_figures(const struct op_report *report, const struct op_box *box, FILE *out)
{
	if (box->kind == OP_BOX_REST) {
		fprintf(out, "%.2f%%, not drawn", box->share.percent);
		return;
	}
	put_amount(report, &box->share, out);
	fprintf(out, ", %.2f%%", box->share.percent);
	if (box->self_percent > 0)
		fprintf(out, "; self %.2f%%", box->self_percent);
	if (report->flame.is_comparison)
		put_change(report, &box->change, out);
}

// A change is strongest at double or half, once what chance may account for is taken off.
static void put_colour(const struct op_flame *flame, const struct op_box *box, FILE *out)
{
	const struct op_change *change = &box->change;
	double excess = fabs(change->after - change->before) - change->margin;
	fputs(kind_names[box->kind], out);
	if (!flame->is_comparison)
		fprintf(out, " s%d", (int)(op_hash_string(box->name) % SHADES));
	else if (excess > 0.01 * fmax(change->before, change->after))
		fprintf(out, " %s s%d", change->after > change->before ? "grew" : "shrank",
			(int)fmin(2 * (SHADES - 1) * excess / fmax(change->before, change->after),
				  SHADES - 1));
	else if (box->kind != OP_BOX_REST)
		fputs(" same", out);
}

static struct op_error *write_box(const struct op_report *report, const struct op_box *box,
				  FILE *out)
{
	OP_AUTO_FREE char *name = printable_name(box->name);
	OP_TRY_ALLOC(name);
	double room = box->width * INNER_WIDTH - PADDING;
	fputs("<g class=\"", out);
	put_colour(&report->flame, box, out);
	fputs(room > 0 ? " wide\"><title>" : "\"><title>", out);
	op_print_text(out, name, OP_ESCAPE_FOR_XML);
	fputc('\n', out);
	put_figures(report, box, out);
	fprintf(out,
		"</title><rect x=\"%.7g%%\" y=\"%" PRIu32 "\" width=\"%.7g%%\" height=\"%d\"/>",
		100 * box->start, box->depth * ROW_HEIGHT, 100 * box->width, ROW_HEIGHT - 1);
	if (room >= LEAST_LABEL_COLUMNS * COLUMN_WIDTH) {
		fprintf(out, "<text x=\"%.7g%%\" dx=\"%d\" y=\"%" PRIu32 "\">", 100 * box->start,
			PADDING, box->depth * ROW_HEIGHT + BASELINE);
		put_within(out, name, (size_t)(room / COLUMN_WIDTH));
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
	return NULL;
}

static void write_notes(const struct op_report *report, FILE *out)
{
	op_write_header(report->profile, "", out);
	if (report->baseline)
		op_write_changes(report, out);
	else if (report->profile->query.estimates)
		op_write_measures(report->profile, "", out);
	fputs("Total: ", out);
	OP_VECTOR_FOR_EACH(box, &report->flame.boxes) {
		if (box->depth)
			continue;
		fputs(box > report->flame.boxes.items ? ", " : "", out);
		put_amount(report, &box->share, out);
		if (report->flame.is_comparison)
			fprintf(out, " %s", box->name);
	}
	fputc('\n', out);
	// The picture travels without its stderr.
	OP_VECTOR_FOR_EACH(line, &report->notices->list)
		if (op_is_warning(*line))
			fprintf(out, "%s\n", *line);
}

static struct op_error *gather_notes(const struct op_report *report, struct op_strings *lines)
{
	OP_SCOPED(op_buffer) text = { 0 };
	FILE *out = op_buffer_open_stream(&text);
	OP_TRY_ALLOC(out);
	write_notes(report, out);
	OP_TRY_ALLOC(op_buffer_close_stream(&text, out));
	for (char *rest = (char *)text.data, *line; (line = strsep(&rest, "\n"));) {
		for (size_t length; *line; line += length) {
			length = op_text_fit(line, LINE_COLUMNS);
			OP_AUTO_FREE char *part = strndup(line, length);
			OP_TRY_ALLOC(part && op_strings_add(lines, part));
		}
	}
	return NULL;
}

static void write_swatch(FILE *out, const char *colour, const char *label, double *x)
{
	fprintf(out,
		"<g class=\"%s s2\"><rect x=\"%.0f\" y=\"2\" width=\"%d\" height=\"%d\"/>"
		"<text x=\"%.0f\" y=\"%d\">%s</text></g>\n",
		colour, *x, BASELINE, BASELINE, *x + ROW_HEIGHT, BASELINE, label);
	*x += 2 * ROW_HEIGHT + COLUMN_WIDTH * (double)strlen(label);
}

static void write_legend(const struct op_report *report, FILE *out)
{
	double x = 0;
	unsigned int kinds = 0;
	OP_VECTOR_FOR_EACH(box, &report->flame.boxes)
		kinds |= 1U << box->kind;
	if (report->flame.is_comparison) {
		write_swatch(out, "shrank", report->baseline ? "less" : "smaller share", &x);
		write_swatch(out, "same", "no change beyond sampling error", &x);
		write_swatch(out, "grew", report->baseline ? "more" : "larger share", &x);
		kinds &= 1U << OP_BOX_REST;
	}
	for (enum op_box_kind kind = OP_BOX_PROGRAM; kind < OP_BOX_KINDS; kind++)
		if (kinds & 1U << kind)
			write_swatch(out, kind_names[kind],
				     kind == OP_BOX_REST ? "too narrow or deep to draw" :
							   kind_names[kind],
				     &x);
}

static void open_part(FILE *out, const char *id, size_t top)
{
	fprintf(out, "<svg id=\"%s\" x=\"%g%%\" y=\"%zu\" width=\"%g%%\"", id,
		100.0 * MARGIN / WIDTH, top, 100.0 * INNER_WIDTH / WIDTH);
}

static struct op_error *write_svg(const struct op_report *report, FILE *out)
{
	OP_SCOPED(op_strings) notes = { 0 };
	if (report->has_header)
		OP_TRY(gather_notes(report, &notes));
	OP_AUTO_FREE char *title = printable_name(
		report->has_header && report->command_line ? report->command_line : "Flame graph");
	OP_TRY_ALLOC(title);
	size_t legend_top = BAR_HEIGHT + notes.list.count * ROW_HEIGHT,
	       boxes_top = legend_top + ROW_HEIGHT + 2 * PADDING;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\">\n<title>",
		WIDTH, boxes_top + (size_t)report->flame.rows * ROW_HEIGHT + MARGIN);
	op_print_text(out, title, OP_ESCAPE_FOR_XML);
	fprintf(out,
		"</title>\n<style><![CDATA[\n%s]]></style>\n"
		"<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
		op_flame_style);

	open_part(out, "notes", BAR_HEIGHT);
	fputs(">\n", out);
	for (size_t i = 0; i < notes.list.count; i++) {
		fprintf(out, "<text y=\"%zu\">", i * ROW_HEIGHT + BASELINE);
		op_print_text(out, notes.list.items[i], OP_ESCAPE_FOR_XML);
		fputs("</text>\n", out);
	}
	fputs("</svg>\n", out);
	open_part(out, "legend", legend_top);
	fputs(">\n", out);
	write_legend(report, out);
	fputs("</svg>\n", out);
	open_part(out, "boxes", boxes_top);
	fputs(report->flame.is_partial ? " class=\"partial\">\n" : ">\n", out);
	OP_VECTOR_FOR_EACH(box, &report->flame.boxes)
		OP_TRY(write_box(report, box, out));

	fprintf(out,
		"</svg>\n<g id=\"bar\"><rect class=\"paper\" width=\"100%%\" height=\"%d\"/>"
		"<text id=\"status\" x=\"%g%%\" y=\"%d\">",
		BAR_HEIGHT, 100.0 * MARGIN / WIDTH, BAR_HEIGHT - MARGIN);
	put_within(out, title, LINE_COLUMNS);
	fprintf(out, "</text></g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", op_flame_script);
	return NULL;
}

const struct op_writer_ops op_svg_writer = { .name = "svg",
					     .title = "a flame graph",
					     .only_view = OP_VIEW_FLAME,
					     .refuses = OP_OTHER_REPORTS,
					     .samples.detail = OP_DETAIL_FUNCTIONS,
					     .write = write_svg };
