#include "pp/symbols/fit.h"

#include "pp/symbols/disassembler.h"

// In other code, about one address in four starts an instruction.
#define LEAST_ADDRESSES 5

struct starts {
	struct op_id_map of_instructions, of_functions;
};

static void starts_release(struct starts *starts)
{
	op_id_map_release(&starts->of_instructions);
	op_id_map_release(&starts->of_functions);
}

static struct op_error *note_start(void *context, const struct op_instruction *instruction)
{
	OP_TRY_ALLOC(op_id_map_insert(context, instruction->address));
	return NULL;
}

struct op_error *op_samples_fit(struct op_image_symbols *symbols, const struct op_profile *profile,
				uint32_t image, bool *ret)
{
	*ret = false;
	struct op_binary *file = symbols->files.code;
	OP_AUTO(op_disassembler) *disassembler = NULL;
	if (!file->bfd || symbols->module ||
	    (file->elf.header.e_machine != EM_X86_64 && file->elf.header.e_machine != EM_386))
		return NULL;
	op_error_free(
		op_disassembler_new(file, &(struct op_disassembly_style){ 0 }, &disassembler));

	OP_SCOPED(starts) starts = { 0 };
	struct op_disassembly_sink sink = { .context = &starts.of_instructions,
					    .take = note_start };
	size_t fitting = 0;
	OP_VECTOR_FOR_EACH(frame, &profile->stacks.frames) {
		struct op_frame exact = { .offset = frame->offset };
		uint64_t address;
		if (frame->image != image)
			continue;
		if (!disassembler || !op_image_symbols_address(symbols, exact, &address))
			return NULL;
		const struct op_symbol *symbol = op_image_symbols_find(symbols, exact);
		if (!symbol)
			continue;
		if (!op_id_map_find(&starts.of_functions, symbol->address)) {
			OP_TRY_ALLOC(op_id_map_insert(&starts.of_functions, symbol->address));
			op_error_free(op_disassemble(
				disassembler,
				(struct op_code_range){ NULL, symbol->address, symbol->end },
				&sink));
		}
		if (!op_id_map_find(&starts.of_instructions, address))
			return NULL;
		fitting++;
	}
	*ret = fitting >= LEAST_ADDRESSES;
	return NULL;
}
