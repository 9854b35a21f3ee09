#include "daemon/unwind/ruleless_code.h"

#include <dwarf.h>
#include <unistd.h>

#include "libop/unwind_entries.h"

#define HELD_LIMIT (8 * OP_MIB)
#define MOST_STRETCHES 16384
#define FUNCTION_ALIGNMENT 16

static int by_offset(const void *left, const void *right)
{
	const struct op_extent *a = left, *b = right;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

// libgcc's unwinder bases its last frame on cx, after it has saved ax, which nobody else does.
static bool may_throw(struct op_cursor rules, uint16_t machine)
{
	const uint8_t based_on_cx[] = { DW_CFA_def_cfa, machine == EM_386 ? 1 : 2 };
	return memmem(rules.data, rules.size, based_on_cx, 2) &&
	       memchr(rules.data, DW_CFA_offset, rules.size);
}

static bool add_gap(struct op_code_survey *survey, const GElf_Shdr *section, uint64_t start,
		    uint64_t end)
{
	bool is_padding = start != section->sh_addr && end != section->sh_addr + section->sh_size &&
			  end - start < OP_MIN(end & -end, FUNCTION_ALIGNMENT);
	return start >= end || is_padding ||
	       op_extents_push(&survey->ruleless,
			       (struct op_extent){ start - section->sh_addr + section->sh_offset,
						   end - start });
}

static bool survey_section(struct op_code_survey *survey, const GElf_Shdr *section,
			   const struct op_unwind_entries *functions, uint16_t machine)
{
	uint64_t covered = section->sh_addr;
	OP_VECTOR_FOR_EACH(function, functions) {
		uint64_t within = function->address - section->sh_addr;
		if (within >= section->sh_size)
			continue;
		struct op_extent extent = { section->sh_offset + within, function->size };
		if (!add_gap(survey, section, covered, function->address) ||
		    (function->is_frameless && !op_extents_push(&survey->frameless, extent)) ||
		    (may_throw(function->rules, machine) &&
		     !op_extents_push(&survey->throwers, extent)))
			return false;
		covered = OP_MAX(covered, function->address + function->size);
	}
	return add_gap(survey, section, covered, section->sh_addr + section->sh_size) &&
	       op_extents_push(&survey->code,
			       (struct op_extent){ section->sh_offset, section->sh_size });
}

bool op_survey_code(const struct op_elf *file, struct op_code_survey *survey)
{
	const size_t most_sections = 64;
	OP_SCOPED(op_unwind_entries) functions = { 0 };
	if (!op_read_unwind_entries(file, &functions))
		return false;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL;
	     survey->code.count < most_sections && (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    (header.sh_flags & SHF_EXECINSTR) &&
		    !survey_section(survey, &header, &functions, file->header.e_machine))
			return false;
	op_extents_sort(&survey->ruleless, by_offset);
	return true;
}

bool op_survey_disbelieve(struct op_code_survey *survey, struct op_extent function)
{
	bool is_added = op_extents_push(&survey->ruleless, function);
	op_extents_sort(&survey->ruleless, by_offset);
	return is_added;
}

void op_code_survey_release(struct op_code_survey *survey)
{
	op_extents_release(&survey->code);
	op_extents_release(&survey->ruleless);
	op_extents_release(&survey->frameless);
	op_extents_release(&survey->throwers);
}

uint64_t op_extents_size(const struct op_extents *extents)
{
	uint64_t total = 0;
	OP_VECTOR_FOR_EACH(extent, extents)
		total += OP_MIN(extent->size, UINT32_MAX);
	return total;
}

bool op_read_extent(int fd, struct op_extent extent, struct op_buffer *out)
{
	uint8_t *room = op_buffer_reserve(out, extent.size);
	if (!room || pread(fd, room, extent.size, (off_t)extent.offset) != (ssize_t)extent.size)
		return false;
	op_buffer_commit(out, extent.size);
	return true;
}

bool op_ruleless_code_read(struct op_ruleless_code *code, int fd, const struct op_extents *extents)
{
	OP_VECTOR_FOR_EACH(extent, extents) {
		struct op_stretch stretch = { extent->offset, extent->size, code->bytes.size };
		if (extent->size > HELD_LIMIT - code->bytes.size ||
		    code->stretches.count == MOST_STRETCHES ||
		    !op_read_extent(fd, *extent, &code->bytes))
			code->is_partial = true;
		else if (!op_stretches_push(&code->stretches, stretch))
			return false;
	}
	return true;
}

void op_ruleless_code_release(struct op_ruleless_code *code)
{
	op_stretches_release(&code->stretches);
	op_buffer_release(&code->bytes);
}

struct op_cursor op_ruleless_code_at(const struct op_ruleless_code *code, uint64_t offset)
{
	size_t low = 0, high = code->stretches.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct op_stretch *stretch = &code->stretches.items[middle];
		uint64_t within = offset - stretch->offset;
		if (within < stretch->size)
			return (struct op_cursor){ .data = code->bytes.data + stretch->held_at +
							   within,
						   .size = stretch->size - within };
		if (offset < stretch->offset)
			high = middle;
		else
			low = middle + 1;
	}
	return (struct op_cursor){ 0 };
}
