#include "pp/symbols/descriptors.h"

#include "config.h" // bfd.h insists on it.

#include <bfd.h>

#include "libutil/cursor.h"

// 0 if no section of code holds the address.
static uint64_t end_of_code_at(const struct op_binary *code, uint64_t address)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf.elf, section));)
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
		    address - header.sh_addr < header.sh_size)
			return header.sh_addr + header.sh_size;
	return 0;
}

struct op_error *op_add_described_functions(const struct op_binary *code,
					    const struct op_binary *named,
					    struct op_symbols *symbols)
{
	GElf_Shdr header;
	Elf_Scn *section = code->elf.header.e_machine == EM_PPC64 ?
				   op_elf_section(&code->elf, ".opd", &header) :
				   NULL;
	const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	bool is_big_endian = code->elf.header.e_ident[EI_DATA] == ELFDATA2MSB;
	for (long i = 0; data && i < named->symbol_count; i++) {
		const asymbol *symbol = named->symbols[i];
		struct op_cursor in = { .data = data->d_buf, .size = data->d_size };
		op_cursor_take(&in, bfd_asymbol_value(symbol) - header.sh_addr);
		uint64_t word = op_cursor_u64(&in);
		if (in.overrun || !(symbol->flags & BSF_FUNCTION) || !symbol->name)
			continue;
		uint64_t entry = is_big_endian ? be64toh(word) : le64toh(word);
		struct op_symbol added = { .address = entry,
					   .end = end_of_code_at(code, entry),
					   .name = symbol->name,
					   .is_local = symbol->flags & BSF_LOCAL,
					   .is_weak = symbol->flags & BSF_WEAK };
		OP_TRY_ALLOC(!added.end || op_symbols_push(symbols, added));
	}
	return NULL;
}
