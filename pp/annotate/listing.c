#include "pp/annotate/listing.h"

#include <ctype.h>

#define MOST_CONTEXT 5 // Lines with no code that are shown before one that has some.

struct pass {
	struct op_code_listing *listing;
	struct op_annotation *annotation;
	const struct op_routine *routine;
	const struct op_listing_options *options;
	size_t spots_done;

	const struct op_symbol *named; // Most operands name the routine itself.
	char *name;

	const struct op_source *source;
	unsigned int line;
	struct op_id_map furthest; // By source: the highest line that was shown.
};

static void pass_release(struct pass *pass)
{
	free(pass->name);
	op_id_map_release(&pass->furthest);
}

void op_code_listing_release(struct op_code_listing *listing)
{
	op_code_rows_release(&listing->rows);
	op_buffer_release(&listing->texts);
	op_counter_release(&listing->by_row);
}

static const char *name_address(void *context, uint64_t address, uint64_t *ret_offset)
{
	struct pass *pass = context;
	const struct op_routine *routine = pass->routine;
	const struct op_symbol *symbol = op_symbols_find(&routine->file->symbols->symbols, address);
	symbol = symbol ? symbol : op_symbols_find(&routine->file->data.symbols, address);
	if (!symbol)
		return NULL;
	*ret_offset = address - symbol->address;
	if (pass->options->demangling == OP_DEMANGLE_NONE)
		return symbol->name;
	if (symbol != pass->named) {
		free(pass->name);
		pass->name = op_demangle(symbol->name, pass->options->demangling);
		pass->named = symbol;
	}
	return pass->name ? pass->name : symbol->name;
}

static bool is_blank(const struct op_text_line *line)
{
	for (size_t i = 0; i < line->length; i++)
		if (!isspace((unsigned char)line->text[i]))
			return false;
	return true;
}

// A routine opens with its heading. Later, a short step forward shows the lines that it passes.
static unsigned int first_to_show(const struct pass *pass, const struct op_source *source,
				  unsigned int line, unsigned int furthest)
{
	if (pass->source)
		return furthest && line > furthest && line - furthest <= MOST_CONTEXT + 1 ?
			       furthest + 1 :
			       line;
	unsigned int first = line;
	while (first > 1 && line - first < MOST_CONTEXT &&
	       !is_blank(&source->text.lines.items[first - 2]))
		first--;
	return first;
}

static struct op_error *add_lines(struct pass *pass, const struct op_source *source,
				  unsigned int line)
{
	struct op_code_rows *rows = &pass->listing->rows;
	struct op_code_row row = { OP_CODE_POSITION, .source = source, .line = line };
	if (line > source->text.lines.count)
		return op_code_rows_push(rows, row) ? NULL : &op_out_of_memory;
	uint32_t *furthest = op_id_map_insert(&pass->furthest, source->id);
	OP_TRY_ALLOC(furthest);
	row.line = first_to_show(pass, source, line, *furthest);
	*furthest = OP_MAX(*furthest, line);
	OP_TRY_ALLOC(source == pass->source || op_code_rows_push(rows, row));
	for (row.kind = OP_CODE_LINE; row.line <= line; row.line++)
		OP_TRY_ALLOC(op_code_rows_push(rows, row));
	return NULL;
}

static struct op_error *mix_in_source(struct pass *pass, uint64_t address, uint64_t samples)
{
	struct op_annotation *annotation = pass->annotation;
	const struct op_hot_function *hot = pass->routine->within;
	struct op_source_line at;
	OP_TRY(op_locate_address(annotation->resolver, hot->spots->image, address, &at));
	if (!op_image_symbols_have_lines(hot->symbols) && samples)
		return op_note_flaw(&annotation->flaws,
				    op_flaw_without_debug_data(annotation, hot, OP_FLAW_UNMIXED),
				    hot->function->build->path, samples);
	if (!at.file || !at.line)
		return NULL;
	struct op_source *source;
	OP_TRY(op_sources_find(pass->options->sources, at.file, &source));
	OP_TRY(op_source_load(pass->options->sources, source));
	enum op_flaw flaw = op_flaw_of_source(source, at.line, op_build_time(annotation, hot));
	if (flaw != OP_FLAWS)
		OP_TRY(op_note_flaw(&annotation->flaws, flaw, op_source_path(source), samples));
	if (source != pass->source || at.line != pass->line)
		OP_TRY(add_lines(pass, source, at.line));
	pass->source = source;
	pass->line = at.line;
	return NULL;
}

// A sample within an instruction counts for it: the kernel patches its own code.
static struct op_error *take_instruction(void *context, const struct op_instruction *instruction)
{
	struct pass *pass = context;
	const struct op_routine *routine = pass->routine;
	struct op_code_listing *listing = pass->listing;
	size_t first = pass->spots_done;
	if (routine->is_unbounded && first == routine->spot_count)
		return NULL;
	uint64_t address = instruction->address + routine->bias, samples = 0;
	while (pass->spots_done < routine->spot_count &&
	       routine->spots[pass->spots_done].address < address + instruction->size)
		samples +=
			op_samples_in(pass->annotation, routine->spots[pass->spots_done++].counts);
	if (pass->options->sources)
		OP_TRY(mix_in_source(pass, address, samples));
	for (size_t i = first; i < pass->spots_done; i++)
		OP_TRY_ALLOC(op_counter_add_all(&listing->by_row, listing->rows.count,
						routine->spots[i].counts, NULL));
	OP_TRY_ALLOC(op_code_rows_push(&listing->rows,
				       (struct op_code_row){ .address = instruction->address,
							     .text_at = listing->texts.size }));
	op_buffer_string(&listing->texts, instruction->text);
	return NULL;
}

struct op_error *op_list_routine(struct op_code_listing *listing, struct op_annotation *annotation,
				 const struct op_routine *routine,
				 const struct op_listing_options *options)
{
	listing->by_row.columns = annotation->totals.count;
	op_buffer_string(&listing->texts,
			 options->demangling == OP_DEMANGLE_NONE ? routine->symbol : routine->name);
	OP_SCOPED(pass) pass = { listing, annotation, routine, .options = options };
	struct op_error *err = op_disassemble(
		routine->file->disassembler, routine->range,
		&(struct op_disassembly_sink){ &pass, take_instruction, name_address });
	if (err && err->code == ENOMEM)
		return err;
	op_notify_error(annotation->notices, err);
	OP_TRY_ALLOC(!listing->texts.failed);
	for (size_t i = pass.spots_done; i < routine->spot_count; i++)
		OP_TRY(op_note_flaw(&annotation->flaws, OP_FLAW_NO_CODE,
				    routine->within->function->build->path,
				    op_samples_in(annotation, routine->spots[i].counts)));
	for (size_t i = 0; i < listing->by_row.keys.count; i++)
		listing->rows.items[listing->by_row.keys.items[i]].counts =
			op_counter_row(&listing->by_row, i);
	return NULL;
}
