#include "daemon/unwind/tables.h"

#include "daemon/unwind/frame_sections.h"
#include "daemon/unwind/landmarks.h"

// glibc's dynamic loader has the longest entry code that we know, of about 100 bytes.
#define ENTRY_CODE_LIMIT 128

struct code_range {
	uint64_t offset, size, address;
};
OP_DEFINE_VECTOR(code_ranges, struct code_range)

struct op_unwind_tables {
	struct op_elf file, debug_file;
	struct code_ranges ranges;
	pthread_mutex_t lock;
	struct op_frame_sections frames;
	struct op_bare_code bare;
	struct op_go_module go;
	struct op_ruleless_code ruleless;
	uint64_t entry_start, entry_end;
	bool is_go, lacks_rules;
};
OP_DEFINE_AUTO(op_unwind_tables)

void op_unwind_tables_free(struct op_unwind_tables *tables)
{
	if (!tables)
		return;
	op_frame_sections_release(&tables->frames);
	op_elf_release(&tables->file);
	op_elf_release(&tables->debug_file);
	op_ruleless_code_release(&tables->ruleless);
	code_ranges_release(&tables->ranges);
	free(tables);
}

static bool find_code(struct op_unwind_tables *tables)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(tables->file.elf, i, &segment); i++) {
		struct code_range range = { segment.p_offset, segment.p_filesz, segment.p_vaddr };
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    !code_ranges_push(&tables->ranges, range))
			return false;
	}
	return true;
}

static bool read_code(struct op_unwind_tables *tables, int fd)
{
	const uint16_t machine = op_unwind_tables_machine(tables);
	OP_SCOPED(op_code_survey) survey = { 0 };
	if (!op_survey_code(&tables->file, &survey))
		return false;
	tables->lacks_rules =
		!tables->frames.debug_frame &&
		op_extents_size(&survey.ruleless) > op_extents_size(&survey.code) / 16;
	if (machine != EM_X86_64 && machine != EM_386)
		return true;
	op_find_landmarks(&tables->file, fd, &survey, &tables->bare);
	return op_ruleless_code_read(&tables->ruleless, fd, &survey.ruleless);
}

static struct op_error *read_tables(struct op_unwind_tables *tables, int fd)
{
	const struct op_elf *file = &tables->file;
	OP_TRY(op_read_eh_frame(&tables->frames, file, fd));
	tables->bare = op_bare_code_find(file);
	tables->is_go = op_elf_has_section(file, ".go.buildinfo");
	if (tables->is_go)
		op_error_free(op_go_module_find(file, &tables->go));
	if (!tables->go.function_count)
		OP_TRY(op_read_debug_frame(&tables->frames, file));
	OP_TRY_ALLOC(tables->is_go || read_code(tables, fd));
	elf_cntl(file->elf, ELF_C_FDDONE);
	return NULL;
}

static void find_entry_code(struct op_unwind_tables *tables)
{
	uint64_t entry = tables->file.header.e_entry;
	OP_VECTOR_FOR_EACH(range, &tables->ranges) {
		if (entry - range->address >= range->size)
			continue;
		tables->entry_start = tables->entry_end = entry - range->address + range->offset;
		for (; tables->entry_end - tables->entry_start < ENTRY_CODE_LIMIT;
		     tables->entry_end++) {
			OP_AUTO_FREE Dwarf_Frame *frame =
				op_unwind_tables_find(tables, tables->entry_end);
			if (frame)
				break;
		}
	}
}

struct op_error *op_unwind_tables_load(struct op_elf *file, int fd, struct op_unwind_tables **ret)
{
	OP_AUTO(op_unwind_tables) *tables = calloc(1, sizeof(*tables));
	OP_TRY_ALLOC(tables);
	tables->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	tables->file = *file;
	*file = (struct op_elf){ 0 };
	OP_TRY_ALLOC(find_code(tables));
	*ret = NULL;
	if (!tables->ranges.count)
		return NULL;
	OP_TRY(read_tables(tables, fd));
	find_entry_code(tables);
	*ret = OP_TAKE(tables);
	return NULL;
}

bool op_unwind_tables_lack_rules(const struct op_unwind_tables *tables)
{
	return tables->lacks_rules;
}

void op_unwind_tables_add(struct op_unwind_tables *tables, struct op_elf *debug_file)
{
	tables->debug_file = *debug_file;
	*debug_file = (struct op_elf){ 0 };
	tables->lacks_rules = false;
	op_error_free(op_read_debug_frame(&tables->frames, &tables->debug_file));
	elf_cntl(tables->debug_file.elf, ELF_C_FDDONE);
	find_entry_code(tables);
}

uint16_t op_unwind_tables_machine(const struct op_unwind_tables *tables)
{
	return tables->file.header.e_machine;
}

bool op_unwind_tables_are_of_go(const struct op_unwind_tables *tables)
{
	return tables->is_go;
}

pthread_mutex_t *op_unwind_tables_lock(const struct op_unwind_tables *tables)
{
	return (pthread_mutex_t *)&tables->lock;
}

static bool address_at(const struct op_unwind_tables *tables, uint64_t offset, uint64_t *ret)
{
	OP_VECTOR_FOR_EACH(range, &tables->ranges) {
		*ret = offset - range->offset + range->address;
		if (offset - range->offset < range->size)
			return true;
	}
	return false;
}

Dwarf_Frame *op_unwind_tables_find(const struct op_unwind_tables *tables, uint64_t offset)
{
	uint64_t address;
	Dwarf_Frame *frame;
	if (!address_at(tables, offset, &address))
		return NULL;
	if (tables->frames.eh_frame &&
	    dwarf_cfi_addrframe(tables->frames.eh_frame, address, &frame) == 0)
		return frame;
	if (tables->frames.debug_frame &&
	    dwarf_cfi_addrframe(tables->frames.debug_frame, address, &frame) == 0)
		return frame;
	return NULL;
}

static bool row_ends_at(const struct op_unwind_tables *tables, uint64_t offset, uint64_t end)
{
	OP_AUTO_FREE Dwarf_Frame *frame = op_unwind_tables_find(tables, offset);
	Dwarf_Addr found;
	return frame && dwarf_frame_info(frame, NULL, &found, NULL) >= 0 && found == end;
}

struct op_extent op_unwind_tables_row(const struct op_unwind_tables *tables, uint64_t offset,
				      Dwarf_Frame *frame)
{
	const struct op_extent alone = { offset, 1 };
	Dwarf_Addr start, end, address;
	if (tables->is_go || !address_at(tables, offset, &address) ||
	    dwarf_frame_info(frame, &start, &end, NULL) < 0 || start > address || end <= address)
		return alone;
	// After DW_CFA_restore_state, libdw gives the start of the row that was remembered.
	if (start != address && !row_ends_at(tables, offset - (address - start), end))
		start = address;
	struct op_extent row = { offset - (address - start), end - start };
	for (size_t i = 0; i < tables->bare.count; i++) {
		const struct op_bare_range *bare = &tables->bare.ranges[i];
		if (bare->offset < row.offset + row.size && row.offset < bare->offset + bare->size)
			return alone;
	}
	return row;
}

enum op_bare_kind op_unwind_tables_bare_kind(const struct op_unwind_tables *tables, uint64_t offset)
{
	return op_bare_code_at(&tables->bare, offset);
}

bool op_unwind_tables_go_frame(const struct op_unwind_tables *tables, uint64_t offset,
			       struct op_go_frame *ret)
{
	uint64_t address;
	return address_at(tables, offset, &address) && op_go_frame_at(&tables->go, address, ret);
}

const struct op_ruleless_code *op_unwind_tables_ruleless(const struct op_unwind_tables *tables)
{
	return &tables->ruleless;
}

void op_unwind_tables_entry(const struct op_unwind_tables *tables, uint64_t *start, uint64_t *end)
{
	*start = tables->entry_start;
	*end = tables->entry_end;
}
