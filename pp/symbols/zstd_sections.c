#include "pp/symbols/zstd_sections.h"

#include <zstd.h>

#define COMPRESSED_BY_ZSTD 2 // ELFCOMPRESS_ZSTD, which an older elf.h lacks.
#define LARGEST_SECTION UINT32_MAX

static bool inflate_section(Elf *elf, Elf_Scn *section, struct op_inflated_sections *kept)
{
	GElf_Shdr header;
	GElf_Chdr plain;
	if (!gelf_getshdr(section, &header) || !gelf_getchdr(section, &plain) ||
	    plain.ch_type != COMPRESSED_BY_ZSTD || !plain.ch_size ||
	    plain.ch_size > LARGEST_SECTION || elf_compress(section, 0, 0) >= 0)
		return true;
	Elf_Data *data = elf_getdata(section, NULL);
	size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	if (!data || data->d_size < skipped)
		return true;
	OP_AUTO_FREE char *bytes = malloc(plain.ch_size);
	if (!bytes)
		return false;
	if (ZSTD_decompress(bytes, plain.ch_size, (const char *)data->d_buf + skipped,
			    data->d_size - skipped) != plain.ch_size)
		return true;
	if (!op_inflated_sections_push(kept, bytes))
		return false;
	data->d_buf = OP_TAKE(bytes);
	data->d_size = header.sh_size = plain.ch_size;
	data->d_type = ELF_T_BYTE;
	header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	gelf_update_shdr(section, &header);
	return true;
}

bool op_inflate_zstd_sections(Elf *elf, struct op_inflated_sections *kept)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (!inflate_section(elf, section, kept))
			return false;
	return true;
}

void op_free_inflated_sections(struct op_inflated_sections *kept)
{
	OP_VECTOR_FOR_EACH(bytes, kept)
		free(*bytes);
	op_inflated_sections_release(kept);
}
