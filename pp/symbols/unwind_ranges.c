#include "pp/symbols/unwind_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "libutil/cursor.h"
#include "libutil/map.h"

// Whether its functions' addresses are encoded as compilers for x86 and arm64 do it. The
// augmentation R gives the encoding, and is the last one that has data.
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	const char *mark = strchr(cie->augmentation, 'R');
	return mark && !strpbrk(mark, "LP") && cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

struct op_error *op_read_unwind_ranges(const struct op_binary *binary, struct op_symbols *ranges)
{
	const unsigned char *ident = binary->elf.header.e_ident;
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(&binary->elf, ".eh_frame", &header);
	Elf_Data *data =
		section && ident[EI_DATA] == ELFDATA2LSB ? elf_getdata(section, NULL) : NULL;
	OP_SCOPED(op_id_map) usual_cies = { 0 };
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off at = 0, next;
	     data && dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0; at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			OP_TRY_ALLOC(!has_usual_encoding(&entry.cie) ||
				     op_id_map_insert(&usual_cies, at));
			continue;
		}
		struct op_cursor in = { .data = entry.fde.start,
					.size = entry.fde.end - entry.fde.start };
		struct op_symbol range = { .name = "", .is_sized = true };
		range.address = header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf) +
				(int32_t)op_cursor_le32(&in);
		range.end = range.address + op_cursor_le32(&in);
		if (!in.overrun && op_id_map_find(&usual_cies, entry.fde.CIE_pointer))
			OP_TRY_ALLOC(op_symbols_push(ranges, range));
	}
	op_symbols_finish(ranges);
	return NULL;
}
