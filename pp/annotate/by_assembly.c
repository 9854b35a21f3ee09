#include "pp/annotate/by_assembly.h"

#include <inttypes.h>

#include "libutil/progress.h"
#include "pp/symbols/binary_symbols.h"
#include "pp/symbols/unwind_ranges.h"

#define LONGEST_INSTRUCTION 15
#define LONGEST_COLD_STRETCH 256 // Between two samples that are taken to be of one routine.

void op_by_assembly_release(struct op_by_assembly *result)
{
	op_routines_release(&result->routines);
	OP_VECTOR_FOR_EACH(file, &result->files) {
		op_disassembler_free(file->disassembler);
		op_data_symbols_release(&file->data);
		op_symbols_release(&file->unwind_ranges);
	}
	op_code_files_release(&result->files);
	op_counter_release(&result->by_file);
	op_counter_release(&result->by_routine);
	op_strings_release(&result->strings);
}

static struct op_error *open_jit_function(struct op_code_file *file,
					  const struct op_hot_function *hot,
					  const struct op_disassembly_style *style)
{
	file->path = hot->function->build->path;
	file->symbols = hot->symbols;
	file->is_64_bit = hot->symbols->jit->elf_machine != EM_386;
	struct op_error *err =
		op_disassembler_for_jit(hot->symbols->jit, style, &file->disassembler);
	if (!err || err->code != ENOTSUP)
		return err;
	op_error_free(err); // Its samples are noted as left out.
	return NULL;
}

static struct op_error *open_file(struct op_code_file *file, struct op_annotation *annotation,
				  const struct op_hot_function *hot,
				  const struct op_disassembly_style *style)
{
	if (hot->symbols->jit)
		return open_jit_function(file, hot, style);
	struct op_binary *binary = hot->symbols->files.code;
	const char *store = annotation->profile->images.items[hot->spots->image].store;
	bool is_copy = *store && op_starts_with(binary->path, store);
	file->path = is_copy ? hot->function->build->path : binary->path;
	file->symbols = hot->symbols;
	file->is_64_bit = binary->elf.header.e_ident[EI_CLASS] == ELFCLASS64;
	struct op_error *err =
		binary->has_code ?
			op_binary_read(binary) :
			op_error_advise(op_error_new(ENODATA, "%s holds debug data but no code",
						     binary->path),
					"Give --image-path a directory with the binary too.");
	err = err ? err : op_disassembler_new(binary, style, &file->disassembler);
	if (err && (err->code == ENOMEM || err->code == EINVAL))
		return err;
	op_notify_error(annotation->notices, err);
	return hot->symbols->module ? NULL :
				      op_data_symbols_read(&file->data, &hot->symbols->files);
}

static uint64_t file_key(const struct op_hot_function *hot)
{
	return hot->symbols->jit ? (uintptr_t)hot->symbols : (uintptr_t)hot->function->build;
}

static struct op_error *open_files(struct op_by_assembly *result, struct op_annotation *annotation,
				   const struct op_disassembly_style *style)
{
	OP_VECTOR_FOR_EACH(hot, &annotation->functions) {
		uint32_t index;
		OP_TRY_ALLOC(
			op_counter_add_all(&result->by_file, file_key(hot), hot->counts, &index) &&
			op_code_files_extend(&result->files, index + 1));
		struct op_code_file *file = &result->files.items[index];
		if (!file->path)
			OP_TRY(open_file(file, annotation, hot, style));
		if (hot->function->gap && !file->symbols->module && !file->symbols->jit)
			OP_TRY(op_read_unwind_ranges(file->symbols->files.code,
						     &file->unwind_ranges));
	}
	for (size_t i = 0; i < result->files.count; i++)
		result->files.items[i].counts = op_counter_row(&result->by_file, i);
	return NULL;
}

// Puts the range in the disassembler's terms. False if the file has no code there.
static bool find_section(struct op_routine *routine)
{
	const struct op_code_file *file = routine->file;
	const struct op_module_section *in_module =
		op_module_section_at(&file->symbols->layout, routine->range.start);
	if (!file->disassembler || (file->symbols->module && !in_module))
		return false;
	if (in_module) {
		routine->bias = in_module->offset;
		routine->range = (struct op_code_range){ in_module->name,
							 routine->range.start - routine->bias,
							 routine->range.end - routine->bias };
	}
	routine->section = op_disassembler_section(file->disassembler, routine->range);
	return routine->section;
}

static struct op_error *add_routine(struct op_by_assembly *result, struct op_annotation *annotation,
				    struct op_routine routine)
{
	const struct op_build *build = routine.within->function->build;
	if (!find_section(&routine)) {
		for (size_t i = 0; i < routine.spot_count; i++)
			OP_TRY(op_note_flaw(&annotation->flaws, OP_FLAW_NO_CODE, build->path,
					    op_samples_in(annotation, routine.spots[i].counts)));
		return NULL;
	}
	if (!routine.name) {
		OP_AUTO_FREE char *name =
			op_format("%s+0x%" PRIx64, build->name, routine.range.start);
		OP_TRY_ALLOC(name && (routine.name = op_strings_keep(&result->strings, name)));
		routine.symbol = routine.name;
	}
	for (size_t i = 0; i < routine.spot_count; i++)
		OP_TRY_ALLOC(op_counter_add_all(&result->by_routine, result->routines.count,
						routine.spots[i].counts, NULL));
	OP_TRY_ALLOC(op_routines_push(&result->routines, routine));
	return NULL;
}

// Takes as many of the routine's spots as are of one function. Where nothing tells its bounds,
// it starts at a sample, since only that is known to be the start of an instruction.
static void bound_unnamed(struct op_routine *routine)
{
	const struct op_symbols *ranges = &routine->file->unwind_ranges;
	const struct op_spot *spots = routine->spots;
	const struct op_symbol *known = op_symbols_find(ranges, spots->address);
	size_t taken = 1;
	while (taken < routine->spot_count &&
	       op_symbols_find(ranges, spots[taken].address) == known &&
	       (known || spots[taken].address - spots[taken - 1].address <= LONGEST_COLD_STRETCH))
		taken++;
	routine->spot_count = taken;
	routine->is_unbounded = !known;
	routine->range.start = known ? known->address : spots->address;
	routine->range.end = known ? known->end : spots[taken - 1].address + LONGEST_INSTRUCTION;
}

static struct op_error *add_function(struct op_by_assembly *result,
				     struct op_annotation *annotation,
				     const struct op_hot_function *hot)
{
	const struct op_function *function = hot->function;
	uint32_t file;
	OP_TRY_ALLOC(op_counter_add(&result->by_file, file_key(hot), 0, 0, &file));
	for (size_t done = 0; done < hot->spot_count;) {
		struct op_routine routine = {
			.file = &result->files.items[file],
			.within = hot,
			.name = function->gap ? NULL : function->name,
			.symbol = function->symbol,
			.range = { NULL, function->address, function->address + function->size },
			.spots = hot->spots + done,
			.spot_count = hot->spot_count - done,
		};
		if (function->gap)
			bound_unnamed(&routine);
		OP_TRY(add_routine(result, annotation, routine));
		done += routine.spot_count;
	}
	return NULL;
}

static int compare_routines(const void *left, const void *right, void *annotation)
{
	const struct op_routine *a = left, *b = right;
	int order = op_compare_heat(annotation, a->file->counts, b->file->counts);
	order = order ? order : OP_COMPARE(a->file, b->file);
	order = order ? order : op_compare_heat(annotation, a->counts, b->counts);
	return order ? order : OP_COMPARE(a->spots->address, b->spots->address);
}

struct op_error *op_annotate_assembly(struct op_by_assembly *result,
				      struct op_annotation *annotation,
				      const struct op_disassembly_style *style, double threshold)
{
	OP_ACTIVITY(finding, annotation->notices, .what = "Finding the code");
	result->by_file.columns = result->by_routine.columns = annotation->totals.count;
	OP_TRY(open_files(result, annotation, style));
	OP_VECTOR_FOR_EACH(hot, &annotation->functions)
		OP_TRY(add_function(result, annotation, hot));

	struct op_routines *routines = &result->routines;
	size_t kept = 0;
	for (size_t i = 0; i < routines->count; i++) {
		routines->items[i].counts = op_counter_row(&result->by_routine, i);
		if (op_reaches(routines->items[i].counts, &annotation->totals, threshold))
			routines->items[kept++] = routines->items[i];
	}
	if (routines->count && !kept)
		op_notify(annotation->notices,
			  "warning: no function reaches the threshold of %g%%.", threshold);
	routines->count = kept;
	OP_SORT_WITH(routines, compare_routines, annotation);
	return NULL;
}
