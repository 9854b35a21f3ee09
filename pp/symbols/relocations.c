#include "pp/symbols/relocations.h"

#include <inttypes.h>

#include "libop/kernel_names.h"
#include "pp/symbols/symbol_table.h"

// Every section starts at 0, so a place is a section's index above an offset of this many bits.
#define OFFSET_BITS 40
#define OFFSET_LIMIT (UINT64_C(1) << OFFSET_BITS)

OP_DEFINE_VECTOR(relocation_vector, struct op_relocation)

struct op_relocations {
	const struct op_elf *file;
	Elf_Data *symbol_data;
	size_t symbol_names;
	struct op_symbols symbols; // By place, as is the next.
	struct relocation_vector entries;
};

static uint64_t place_of(size_t section, uint64_t offset)
{
	return (uint64_t)section << OFFSET_BITS | OP_MIN(offset, OFFSET_LIMIT - 1);
}

static struct op_target target_of(const struct op_relocations *relocations, const GElf_Sym *symbol)
{
	const char *name =
		elf_strptr(relocations->file->elf, relocations->symbol_names, symbol->st_name);
	return (struct op_target){
		.symbol = name && op_names_function(name) ? name : NULL,
		.section = symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx : 0,
		.offset = (int64_t)symbol->st_value,
	};
}

static bool read_symbols(struct op_relocations *relocations)
{
	GElf_Sym entry;
	for (int i = 0; gelf_getsym(relocations->symbol_data, i, &entry); i++) {
		struct op_target target = target_of(relocations, &entry);
		if (!target.symbol || !target.section)
			continue;
		uint64_t end = entry.st_size ? entry.st_value + entry.st_size : OFFSET_LIMIT;
		struct op_symbol symbol = { .address = place_of(target.section, entry.st_value),
					    .end = place_of(target.section, end),
					    .name = target.symbol,
					    .is_sized = entry.st_size,
					    .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL };
		if (!op_symbols_push(&relocations->symbols, symbol))
			return false;
	}
	op_symbols_finish(&relocations->symbols);
	return true;
}

static bool is_pc_relative(unsigned int machine, unsigned int type)
{
	switch (machine) {
	case EM_X86_64:
		return type == R_X86_64_PC32 || type == R_X86_64_PLT32 || type == R_X86_64_PC8 ||
		       type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX ||
		       type == R_X86_64_REX_GOTPCRELX;
	case EM_386:
		return type == R_386_PC32 || type == R_386_PLT32;
	case EM_AARCH64:
		return type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26 ||
		       type == R_AARCH64_CONDBR19 || type == R_AARCH64_TSTBR14 ||
		       type == R_AARCH64_ADR_PREL_PG_HI21 || type == R_AARCH64_ADR_PREL_LO21 ||
		       type == R_AARCH64_ADR_PREL_PG_HI21_NC || type == R_AARCH64_LD_PREL_LO19 ||
		       type == R_AARCH64_ADR_GOT_PAGE;
	default:
		return false;
	}
}

// i386 keeps each addend in the code.
static bool read_i386_entry(Elf_Data *table, int index, Elf_Scn *code, GElf_Rela *ret)
{
	GElf_Rel entry;
	Elf_Data *bytes = elf_getdata(code, NULL);
	if (!bytes || !gelf_getrel(table, index, &entry))
		return false;
	struct op_cursor in = { .data = bytes->d_buf, .size = bytes->d_size };
	op_cursor_take(&in, entry.r_offset);
	*ret = (GElf_Rela){ entry.r_offset, entry.r_info, (int32_t)op_cursor_le32(&in) };
	return true;
}

static void move_target(struct op_target *target, uint64_t distance)
{
	target->offset = (int64_t)(target->offset + distance);
	target->addend = (int64_t)(target->addend + distance);
}

static bool read_table(struct op_relocations *relocations, Elf_Scn *section)
{
	unsigned int machine = relocations->file->header.e_machine;
	GElf_Shdr header, code_header;
	if (!gelf_getshdr(section, &header) ||
	    header.sh_type != (machine == EM_386 ? SHT_REL : SHT_RELA))
		return true;
	Elf_Scn *code = elf_getscn(relocations->file->elf, header.sh_info);
	if (!gelf_getshdr(code, &code_header) || !(code_header.sh_flags & SHF_EXECINSTR))
		return true;
	Elf_Data *table = elf_getdata(section, NULL);
	GElf_Rela entry;
	GElf_Sym symbol;
	for (int i = 0; machine == EM_386 ? read_i386_entry(table, i, code, &entry) :
					    !!gelf_getrela(table, i, &entry);
	     i++) {
		if (!GELF_R_TYPE(entry.r_info) ||
		    !gelf_getsym(relocations->symbol_data, (int)GELF_R_SYM(entry.r_info), &symbol))
			continue;
		struct op_relocation relocation = {
			.place = place_of(header.sh_info, entry.r_offset),
			.target = target_of(relocations, &symbol),
			.is_pc_relative = is_pc_relative(machine, GELF_R_TYPE(entry.r_info)),
		};
		move_target(&relocation.target, entry.r_addend);
		if (!relocation_vector_push(&relocations->entries, relocation))
			return false;
	}
	return true;
}

static int compare_places(const void *a, const void *b)
{
	const struct op_relocation *first = a, *second = b;
	return OP_COMPARE(first->place, second->place);
}

struct op_error *op_relocations_read(const struct op_elf *file, struct op_relocations **ret)
{
	OP_AUTO(op_relocations) *relocations = malloc(sizeof(*relocations));
	OP_TRY_ALLOC(relocations);
	GElf_Shdr header;
	Elf_Scn *table = op_elf_section(file, ".symtab", &header);
	*relocations = (struct op_relocations){ .file = file,
						.symbol_data = elf_getdata(table, NULL),
						.symbol_names = table ? header.sh_link : 0 };
	OP_TRY_ALLOC(read_symbols(relocations));
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		OP_TRY_ALLOC(read_table(relocations, section));
	relocation_vector_sort(&relocations->entries, compare_places);
	*ret = OP_TAKE(relocations);
	return NULL;
}

void op_relocations_free(struct op_relocations *relocations)
{
	if (!relocations)
		return;
	op_symbols_release(&relocations->symbols);
	relocation_vector_release(&relocations->entries);
	free(relocations);
}

size_t op_relocations_of(const struct op_relocations *relocations, size_t section, uint64_t start,
			 uint64_t end, struct op_relocation *ret, size_t room)
{
	const struct relocation_vector *entries = &relocations->entries;
	uint64_t first = place_of(section, start), next = place_of(section, end);
	size_t low = 0, count = 0;
	for (size_t high = entries->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (entries->items[middle].place < first)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < entries->count && entries->items[low].place < next && count < room; low++) {
		struct op_relocation found = entries->items[low];
		// x86 counts from the next instruction, and its addends make up for that.
		if (found.is_pc_relative && relocations->file->header.e_machine != EM_AARCH64)
			move_target(&found.target, next - found.place);
		ret[count++] = found;
	}
	return count;
}

static const char *section_name(const struct op_elf *file, size_t index)
{
	size_t names;
	GElf_Shdr header;
	if (!index || elf_getshdrstrndx(file->elf, &names) ||
	    !gelf_getshdr(elf_getscn(file->elf, index), &header))
		return NULL;
	return elf_strptr(file->elf, names, header.sh_name);
}

void op_relocations_name(const struct op_relocations *relocations, struct op_target target,
			 struct op_buffer *out)
{
	const char *name = target.symbol;
	int64_t distance = target.addend;
	if (!name) {
		uint64_t place = place_of(target.section, target.offset);
		const struct op_symbol *symbol = op_symbols_find(&relocations->symbols, place);
		name = symbol ? symbol->name : section_name(relocations->file, target.section);
		distance = symbol ? (int64_t)(place - symbol->address) : target.offset;
	}
	op_buffer_printf(out, "<%s", name ? name : "*ABS*");
	if (distance)
		op_buffer_printf(out, "%c0x%" PRIx64, distance < 0 ? '-' : '+',
				 distance < 0 ? -(uint64_t)distance : (uint64_t)distance);
	op_buffer_printf(out, ">");
}
