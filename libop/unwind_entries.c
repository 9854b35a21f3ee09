#include "libop/unwind_entries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "libutil/map.h"

#define MOST_BYTES (512 * OP_MIB)
#define PLAIN_START_SIZE 5 // Where the frame is, and where the return address.

// Whether its functions' addresses are encoded as compilers for x86 and arm64 do it. The
// augmentation R gives the encoding, and is the last one that has data.
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	const char *mark = strchr(cie->augmentation, 'R');
	return mark && !strpbrk(mark, "LP") && cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static bool has_only_nops(const uint8_t *from, const uint8_t *to)
{
	while (from < to && *from == DW_CFA_nop)
		from++;
	return from >= to;
}

static int by_address(const void *left, const void *right)
{
	const struct op_unwind_entry *a = left, *b = right;
	return OP_COMPARE(a->address, b->address);
}

bool op_read_unwind_entries(const struct op_elf *file, struct op_unwind_entries *entries)
{
	const unsigned char *ident = file->header.e_ident;
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(file, ".eh_frame", &header);
	Elf_Data *data = section && header.sh_size <= MOST_BYTES && ident[EI_DATA] == ELFDATA2LSB ?
				 elf_rawdata(section, NULL) :
				 NULL;
	OP_SCOPED(op_id_map) usual_cies = { 0 }; // Whether each has a plain start.
	Dwarf_CFI_Entry read;
	for (Dwarf_Off at = 0, next;
	     data && dwarf_next_cfi(ident, data, true, at, &next, &read) == 0; at = next) {
		if (dwarf_cfi_cie_p(&read)) {
			const uint8_t *start = read.cie.initial_instructions,
				      *end = read.cie.initial_instructions_end;
			bool is_plain =
				has_only_nops(start + OP_MIN(end - start, PLAIN_START_SIZE), end);
			if (has_usual_encoding(&read.cie) &&
			    !op_id_map_put(&usual_cies, at, is_plain))
				return false;
			continue;
		}
		struct op_cursor in = { .data = read.fde.start,
					.size = read.fde.end - read.fde.start };
		uint64_t place = header.sh_addr + (in.data - (const uint8_t *)data->d_buf);
		struct op_unwind_entry entry = { .address = place + (int32_t)op_cursor_le32(&in) };
		entry.size = op_cursor_le32(&in);
		entry.rules =
			(struct op_cursor){ .data = in.data + in.pos, .size = op_cursor_left(&in) };
		const uint32_t *is_plain = op_id_map_find(&usual_cies, read.fde.CIE_pointer);
		if (in.overrun || !is_plain)
			continue;
		entry.is_frameless = *is_plain && has_only_nops(entry.rules.data, read.fde.end);
		if (!op_unwind_entries_push(entries, entry))
			return false;
	}
	op_unwind_entries_sort(entries, by_address);
	return true;
}
