#include "pp/symbols/data_symbols.h"

void op_data_symbols_release(struct op_data_symbols *data)
{
	op_symbols_release(&data->symbols);
	op_strings_release(&data->names);
}

static bool add_variables(struct op_data_symbols *data, Elf *elf, Elf_Scn *table,
			  const GElf_Shdr *header)
{
	Elf_Data *entries = elf_getdata(table, NULL);
	GElf_Sym entry;
	for (int i = 0; entries && gelf_getsym(entries, i, &entry); i++) {
		if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || !entry.st_size ||
		    entry.st_shndx == SHN_UNDEF)
			continue;
		struct op_symbol symbol = { .address = entry.st_value,
					    .end = entry.st_value + entry.st_size,
					    .name = elf_strptr(elf, header->sh_link, entry.st_name),
					    .is_sized = true,
					    .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
					    .is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK };
		if (symbol.name && !op_symbols_push(&data->symbols, symbol))
			return false;
	}
	return true;
}

// Only x86-64 has the address of a slot as an operand.
static bool add_slots(struct op_data_symbols *data, Elf *elf, Elf_Scn *relocations,
		      const GElf_Shdr *header)
{
	Elf_Scn *table = elf_getscn(elf, header->sh_link);
	GElf_Shdr of_table;
	if (!gelf_getshdr(table, &of_table) || of_table.sh_type != SHT_DYNSYM)
		return true;
	Elf_Data *entries = elf_getdata(relocations, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Rela entry;
	GElf_Sym target;
	for (int i = 0; entries && gelf_getrela(entries, i, &entry); i++) {
		if ((GELF_R_TYPE(entry.r_info) != R_X86_64_GLOB_DAT &&
		     GELF_R_TYPE(entry.r_info) != R_X86_64_JUMP_SLOT) ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &target))
			continue;
		const char *name = elf_strptr(elf, of_table.sh_link, target.st_name);
		OP_AUTO_FREE char *marked = op_format("%s@got", name ? name : "");
		struct op_symbol slot = { .address = entry.r_offset,
					  .end = entry.r_offset + sizeof(Elf64_Addr),
					  .name = marked ? op_strings_keep(&data->names, marked) :
							   NULL,
					  .is_sized = true };
		if (!slot.name || !op_symbols_push(&data->symbols, slot))
			return false;
	}
	return true;
}

static struct op_error *add_file(struct op_data_symbols *data, const struct op_elf *file)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			OP_TRY_ALLOC(add_variables(data, file->elf, section, &header));
		else if (header.sh_type == SHT_RELA && file->header.e_machine == EM_X86_64)
			OP_TRY_ALLOC(add_slots(data, file->elf, section, &header));
	}
	return NULL;
}

struct op_error *op_data_symbols_read(struct op_data_symbols *data,
				      const struct op_found_files *files)
{
	OP_TRY(add_file(data, &files->code->elf));
	if (files->debug)
		OP_TRY(add_file(data, &files->debug->elf));
	op_symbols_finish(&data->symbols);
	return NULL;
}
