#include "pp/annotate/text.h"

#include <inttypes.h>

#include "libutil/printable.h"
#include "pp/format/estimates.h"
#include "pp/format/header.h"

#define COUNTS_WIDTH 14
#define MARGIN_SIGN " +/- "
#define COLUMN_PADDING 2 // All of it comes after the last column.
#define FILE_BLOCK_START "/* \n * Total samples for file : "

static void write_name(const char *name, FILE *out)
{
	op_print_text(out, name, OP_ESCAPE_AS_HEX);
}

// Wide enough for all the event's samples, so that the source stays in line.
static int width_of_estimate(const struct op_profile_event *event)
{
	return (int)strlen(
		op_format_estimate(event, event->measure.sampled * op_estimate_unit(event)).text);
}

static void write_counts(const struct op_annotation_page *page, const uint64_t *counts)
{
	const struct op_profile *profile = page->annotation->profile;
	for (size_t i = 0; i < profile->columns.count; i++) {
		const struct op_profile_event *event = op_column_event(profile, i);
		struct op_share share = op_share_in(profile, counts, &page->annotation->totals, i);
		// A later count never touches the percentage before it, however long it is.
		fprintf(page->out, i ? " %5" PRIu64 " %s" : "%6" PRIu64 " %s", share.count,
			op_format_percent(share.percent).text);
		if (profile->query.estimates)
			fprintf(page->out, " %*s" MARGIN_SIGN "%*s", width_of_estimate(event),
				op_format_estimate(event, share.estimate.value).text,
				width_of_estimate(event),
				op_format_estimate(event, share.estimate.margin).text);
	}
}

static int width_of_counts(const struct op_profile *profile)
{
	int width = (int)profile->columns.count * COUNTS_WIDTH;
	for (size_t i = 0; profile->query.estimates && i < profile->columns.count; i++)
		width += 1 + (int)strlen(MARGIN_SIGN) +
			 2 * width_of_estimate(op_column_event(profile, i));
	return width;
}

static void write_prefix(const struct op_annotation_page *page, const uint64_t *counts)
{
	const struct op_profile *profile = page->annotation->profile;
	int columns = (int)profile->columns.count;
	if (counts)
		write_counts(page, counts);
	fprintf(page->out,
		"%*s :", (columns - 1) * COLUMN_PADDING + (counts ? 0 : width_of_counts(profile)),
		"");
}

void op_write_run_block(const struct op_annotation_page *page)
{
	FILE *out = page->out;
	fputs("/* \n * Command line: ", out);
	write_name(page->command_line, out);
	fputs("\n * \n * Interpretation of command line:\n", out);
	if (page->is_assembly)
		fputs(" * Output annotated assembly listing with samples\n", out);
	else if (page->threshold > 0)
		fprintf(out,
			" * Output annotated source file with samples\n"
			" * Output files where samples count reach %g%% of the samples\n",
			page->threshold);
	else
		fputs(" * Output annotated source file with samples\n * Output all files\n", out);
	fputs(" * \n", out);
	op_write_header(page->annotation->profile, " * ", out);
	if (page->annotation->profile->query.estimates)
		op_write_measures(page->annotation->profile, " * ", out);
	fputs(" */\n", out);
}

static void write_file_block(const struct op_annotation_page *page,
			     const struct op_annotated_file *file)
{
	fputs(FILE_BLOCK_START "\"", page->out);
	write_name(file->source->name, page->out);
	fputs("\"\n * \n * ", page->out);
	write_counts(page, file->counts);
	fputs("\n */\n\n", page->out);
	if (file->marks->number == 0 && !file->marks->starts) {
		fputs("<credited to line zero> ", page->out);
		write_prefix(page, file->marks->counts);
	}
	fputc('\n', page->out);
}

static void write_note(const struct op_annotation_page *page, const char *name,
		       const uint64_t *counts)
{
	fputs(" /* ", page->out);
	write_name(name, page->out);
	fputs(" total: ", page->out);
	write_counts(page, counts);
	fputs(" */", page->out);
}

static void write_joint_note(const struct op_annotation_page *page,
			     const struct op_marked_line *first, const struct op_marked_line *end)
{
	fputs(" /* ", page->out);
	for (const struct op_marked_line *mark = first; mark < end; mark++) {
		write_name(mark->starts->function->name, page->out);
		fputc(' ', page->out);
		write_counts(page, mark->counts);
		fputs(", ", page->out);
	}
	fputs("total: ", page->out);
	write_counts(page, first->joint_counts);
	fputs(" */", page->out);
}

static void write_text_of(const struct op_source *source, unsigned int number, FILE *out)
{
	if (number > source->text.lines.count) {
		fprintf(out, "<line %u, past the end of the file>", number);
		return;
	}
	const struct op_text_line *line = &source->text.lines.items[number - 1];
	fwrite(line->text, 1, line->length, out);
}

static void write_lines(const struct op_annotation_page *page, const struct op_annotated_file *file)
{
	const struct op_marked_line *mark = file->marks, *end = mark + file->mark_count;
	size_t length = file->source->text.lines.count;
	while (mark < end && !mark->number)
		mark++;
	for (unsigned int number = 1; number <= length || mark < end; number++) {
		number = number > length ? mark->number : number;
		bool has_samples = mark < end && mark->number == number && !mark->starts;
		write_prefix(page, has_samples ? mark++->counts : NULL);
		write_text_of(file->source, number, page->out);
		const struct op_marked_line *first = mark;
		while (mark < end && mark->number == number)
			mark++;
		if (mark - first > 1)
			write_joint_note(page, first, mark);
		else if (mark > first)
			write_note(page, first->starts->function->name, first->counts);
		fputc('\n', page->out);
	}
}

static void write_bare_notes(const struct op_annotation_page *page,
			     const struct op_annotated_file *file)
{
	for (size_t i = 0; i < file->mark_count; i++) {
		const struct op_marked_line *mark = &file->marks[i];
		if (!mark->starts)
			continue;
		write_note(page, mark->starts->function->name, mark->counts);
		fputc('\n', page->out);
	}
}

void op_write_source(const struct op_annotation_page *page, const struct op_annotated_file *file)
{
	write_file_block(page, file);
	(file->source->is_readable ? write_lines : write_bare_notes)(page, file);
}

void op_write_source_alone(const struct op_annotation_page *page,
			   const struct op_annotated_file *file)
{
	if (file->source->is_readable)
		write_lines(page, file);
	write_file_block(page, file);
	if (!file->source->is_readable)
		write_bare_notes(page, file);
	op_write_run_block(page);
}

bool op_starts_as_annotation(const char *text)
{
	size_t prefix = strspn(text, " 0123456789.e-+/");
	return !*text || op_starts_with(text, FILE_BLOCK_START) ||
	       (prefix > COUNTS_WIDTH && (text[prefix] == ':' || !text[prefix]));
}

// Its tabs are objdump's layout; any other odd character is from a name.
static void write_instruction(const char *text, FILE *out)
{
	OP_AUTO_FREE char *copy = strchr(text, '\t') ? strdup(text) : NULL;
	if (!copy)
		write_name(text, out);
	for (char *rest = copy; rest;) {
		write_name(strsep(&rest, "\t"), out);
		if (rest)
			fputc('\t', out);
	}
}

// As objdump has it: leading zeros go in fours, and one stays as a space.
static int address_width(const struct op_routine *routine)
{
	int digits = (67 - __builtin_clzll(routine->range.end | 1)) / 4;
	return OP_MIN(digits / 4 * 4 + 4, routine->file->is_64_bit ? 16 : 8);
}

static void write_banner(const struct op_annotation_page *page, const struct op_routine *routine)
{
	FILE *out = page->out;
	write_prefix(page, NULL);
	fputc('\n', out);
	write_prefix(page, NULL);
	write_name(routine->file->path, out);
	fprintf(out, ":     file format %s\n", op_disassembler_format(routine->file->disassembler));
	for (int i = 0; i < 2; i++) {
		write_prefix(page, NULL);
		fputc('\n', out);
	}
	write_prefix(page, NULL);
	fputs("Disassembly of section ", out);
	write_name(routine->section, out);
	fputs(":\n", out);
	write_prefix(page, NULL);
	fputc('\n', out);
}

void op_write_routine(const struct op_annotation_page *page, const struct op_routine *routine,
		      const struct op_code_listing *listing)
{
	FILE *out = page->out;
	write_banner(page, routine);
	fprintf(out, "%0*" PRIx64 " <", routine->file->is_64_bit ? 16 : 8, routine->range.start);
	write_name(op_listing_text(listing, 0), out);
	fputs(">:", out);
	write_note(page, routine->name, routine->counts);
	fputc('\n', out);
	int width = address_width(routine);
	OP_VECTOR_FOR_EACH(row, &listing->rows) {
		write_prefix(page, row->counts);
		if (row->kind == OP_CODE_INSTRUCTION) {
			fprintf(out, "%*" PRIx64 ":\t", width, row->address);
			write_instruction(op_listing_text(listing, row->text_at), out);
		} else if (row->kind == OP_CODE_LINE) {
			write_text_of(row->source, row->line, out);
		} else {
			write_name(row->source->name, out);
			fprintf(out, ":%u", row->line);
		}
		fputc('\n', out);
	}
}
