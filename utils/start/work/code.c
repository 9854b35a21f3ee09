// The source and the instructions of one function: the rows of opannotate.
#include <inttypes.h>

#include "pp/annotate/by_source.h"
#include "pp/annotate/listing.h"
#include "utils/start/work/focus.h"

#define CONTEXT_LINES 30
#define LONGEST_LINE 4096

static void add_code(struct op_buffer *out, const char *label, const char *text,
		     const uint64_t *counts)
{
	op_sheet_add(out, (struct op_sheet_row){ .kind = OP_SHEET_CODE,
						 .own = counts ? counts[OP_FOCUS_OWN] : 0,
						 .calls = counts ? counts[OP_FOCUS_CALLS] : 0,
						 .label = label,
						 .text = text });
}

static void add_line(struct op_buffer *out, const struct op_source *source, unsigned int number,
		     const uint64_t *counts)
{
	const struct op_text_lines *lines = &source->text.lines;
	OP_SCOPED(op_buffer) text = { 0 };
	if (number && number <= lines->count) {
		const struct op_text_line *line = &lines->items[number - 1];
		for (size_t i = 0; i < OP_MIN(line->length, LONGEST_LINE); i++)
			op_buffer_add(&text, line->text[i] ? &line->text[i] : "\\x00",
				      line->text[i] ? 1 : strlen("\\x00"));
	} else {
		op_buffer_printf(&text, "%s",
				 number ? "(no source text)" : "(code of no one line)");
	}
	char label[16];
	snprintf(label, sizeof(label), "%u", number);
	add_code(out, label, op_buffer_text(&text), counts);
	out->failed |= text.failed;
}

static void add_context(struct op_buffer *out, const struct op_source *source, unsigned int first,
			unsigned int end)
{
	for (unsigned int number = first; number < end && number <= source->text.lines.count;
	     number++)
		add_line(out, source, number, NULL);
}

static void add_file(struct op_buffer *out, const struct op_annotated_file *file)
{
	op_sheet_add_heading(out, op_source_path(file->source));
	unsigned int next = 0; // The first line that is not yet shown.
	for (size_t i = 0; i < file->mark_count; i++) {
		const struct op_marked_line *mark = &file->marks[i];
		if (mark->number < next)
			continue;
		unsigned int first =
			mark->number > CONTEXT_LINES ? mark->number - CONTEXT_LINES : 1;
		if (next > 1 && first > next + CONTEXT_LINES) {
			add_context(out, file->source, next, next + CONTEXT_LINES);
			if (file->source->is_readable)
				add_code(out, "...", "", NULL);
			next = first;
		}
		add_context(out, file->source, next > 1 ? next : first, mark->number);
		add_line(out, file->source, mark->number, mark->starts ? NULL : mark->counts);
		next = mark->number + 1;
	}
	if (next > 1)
		add_context(out, file->source, next, next + CONTEXT_LINES);
}

static struct op_error *warn_of_flaws(const struct op_focus *focus)
{
	const struct op_annotation *annotation = &focus->annotation;
	return op_warn_of_flaws(&annotation->flaws,
				op_samples_in(annotation, annotation->totals.items), true,
				annotation->notices);
}

struct op_error *op_list_source(const void *question, const struct op_notices *notices,
				struct op_buffer *out)
{
	OP_SCOPED(op_focus) focus = { 0 };
	OP_SCOPED(op_by_source) result = { 0 };
	OP_TRY(op_focus_open(&focus, question, notices));
	OP_TRY(op_annotate_source(&result, &focus.annotation, &focus.sources,
				  &(struct op_file_filter){ 0 }, 0));
	op_sheet_begin(out, &focus.event.facts);
	OP_VECTOR_FOR_EACH(file, &result.files)
		add_file(out, file);
	return warn_of_flaws(&focus);
}

struct op_error *op_list_assembly(const void *question, const struct op_notices *notices,
				  struct op_buffer *out)
{
	OP_SCOPED(op_focus) focus = { 0 };
	OP_SCOPED(op_by_assembly) result = { 0 };
	struct op_disassembly_style style = { 0 };
	struct op_listing_options how = {
		.demangling = ((const struct op_question *)question)->options.demangling
	};
	OP_TRY(op_focus_open(&focus, question, notices));
	OP_TRY(op_annotate_assembly(&result, &focus.annotation, &style, 0));
	op_sheet_begin(out, &focus.event.facts);
	OP_VECTOR_FOR_EACH(routine, &result.routines) {
		OP_SCOPED(op_code_listing) listing = { 0 };
		OP_TRY(op_list_routine(&listing, &focus.annotation, routine, &how));
		op_sheet_add_heading(out, op_listing_text(&listing, 0));
		OP_VECTOR_FOR_EACH(row, &listing.rows) {
			char address[24];
			snprintf(address, sizeof(address), "%" PRIx64, row->address);
			add_code(out, address, op_listing_text(&listing, row->text_at),
				 row->counts);
		}
	}
	return warn_of_flaws(&focus);
}
