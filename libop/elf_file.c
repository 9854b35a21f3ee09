#include "libop/elf_file.h"

#include <zlib.h>

#include "libutil/cursor.h"

#define GNU_PACKED 0x42494c5a // "ZLIB"
#define NOTES_LIMIT OP_MIB
#define STRINGS_LIMIT (256 * OP_MIB)
#define MOST_RELOCATION_BYTES (512 * OP_MIB)

static struct op_build_id build_id_in(Elf_Data *notes)
{
	GElf_Nhdr note;
	size_t name_at, value_at;
	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name_at, &value_at));) {
		const char *bytes = notes->d_buf;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    memcmp(bytes + name_at, "GNU", 4) == 0)
			return op_build_id_from(bytes + value_at, note.n_descsz);
	}
	return (struct op_build_id){ 0 };
}

static struct op_build_id find_build_id(Elf *elf)
{
	struct op_build_id id = { 0 };
	// Sections first: a debug file's segments point at nothing.
	GElf_Shdr section_header;
	for (Elf_Scn *section = NULL; !id.size && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &section_header) && section_header.sh_type == SHT_NOTE &&
		    section_header.sh_size < NOTES_LIMIT)
			id = build_id_in(elf_getdata(section, NULL));
	GElf_Phdr segment;
	for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE && segment.p_filesz < NOTES_LIMIT)
			id = build_id_in(elf_getdata_rawchunk(
				elf, (int64_t)segment.p_offset, segment.p_filesz,
				segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
	return id;
}

// Or any size above `limit`. A section named .zdebug_* starts with "ZLIB" and its size.
static uint64_t inflated_size(Elf_Scn *section, const GElf_Shdr *header, bool is_gnu,
			      uint64_t limit)
{
	GElf_Chdr packing;
	if (header->sh_size > limit)
		return header->sh_size;
	if (header->sh_flags & SHF_COMPRESSED)
		return is_gnu			       ? UINT64_MAX :
		       gelf_getchdr(section, &packing) ? packing.ch_size :
							 header->sh_size;
	Elf_Data *data = is_gnu ? elf_rawdata(section, NULL) : NULL;
	if (!data || !data->d_buf)
		return header->sh_size;
	struct op_cursor in = { .data = data->d_buf, .size = data->d_size };
	bool is_packed = op_cursor_le32(&in) == GNU_PACKED;
	return is_packed ? be64toh(op_cursor_u64(&in)) : header->sh_size;
}

// For any one string, libelf reads and inflates all of its table.
static bool has_huge_strings(Elf *elf)
{
	size_t names = 0;
	GElf_Shdr header;
	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_STRTAB &&
		    (elf_ndxscn(section) == names || (header.sh_flags & SHF_COMPRESSED)) &&
		    inflated_size(section, &header, false, STRINGS_LIMIT) > STRINGS_LIMIT)
			return true;
	return false;
}

bool op_elf_open(struct op_elf *file, int fd)
{
	elf_version(EV_CURRENT);
	*file = (struct op_elf){ .elf = elf_begin(fd, ELF_C_READ, NULL) };
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF ||
	    !gelf_getehdr(file->elf, &file->header) || has_huge_strings(file->elf)) {
		op_elf_release(file);
		return false;
	}
	file->build_id = find_build_id(file->elf);
	return true;
}

void op_elf_release(struct op_elf *file)
{
	elf_end(file->elf);
	*file = (struct op_elf){ 0 };
}

bool op_next_named_section(struct op_named_sections *walk)
{
	size_t names;
	if (elf_getshdrstrndx(walk->elf, &names))
		return false;
	while ((walk->section = elf_nextscn(walk->elf, walk->section))) {
		if (gelf_getshdr(walk->section, &walk->header) &&
		    (walk->name = elf_strptr(walk->elf, names, walk->header.sh_name)))
			return true;
	}
	return false;
}

Elf_Scn *op_elf_any_section(const struct op_elf *file, const char *name, GElf_Shdr *header)
{
	for (struct op_named_sections each = { .elf = file->elf }; op_next_named_section(&each);) {
		if (strcmp(each.name, name) == 0) {
			*header = each.header;
			return each.section;
		}
	}
	return NULL;
}

Elf_Scn *op_elf_section(const struct op_elf *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = op_elf_any_section(file, name, header);
	return section && header->sh_type != SHT_NOBITS && header->sh_size ? section : NULL;
}

bool op_elf_has_section(const struct op_elf *file, const char *name)
{
	GElf_Shdr header;
	return op_elf_section(file, name, &header);
}

uint64_t op_elf_size_of_sections(const struct op_elf *file, const char *part, uint64_t limit)
{
	uint64_t total = 0;
	struct op_named_sections each = { .elf = file->elf };
	while (total <= limit && op_next_named_section(&each)) {
		if (!strstr(each.name, part))
			continue;
		uint64_t size = inflated_size(each.section, &each.header,
					      op_starts_with(each.name, ".z"), limit);
		total += OP_MIN(size, limit + 1);
	}
	return total;
}

struct op_debug_link op_elf_debug_link(const struct op_elf *file)
{
	struct op_debug_link link = { 0 };
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(file, ".gnu_debuglink", &header);
	Elf_Data *data = section && header.sh_size < PATH_MAX ? elf_rawdata(section, NULL) : NULL;
	if (!data)
		return link;
	struct op_cursor in = { .data = data->d_buf, .size = data->d_size };
	const char *name = op_cursor_string(&in);
	op_cursor_take(&in, -in.pos & 3);
	uint32_t crc = op_cursor_u32(&in);
	// A slash could lead anywhere.
	if (in.overrun || strchr(name, '/') || strlen(name) > NAME_MAX)
		return link;
	snprintf(link.name, sizeof(link.name), "%s", name);
	link.crc = file->header.e_ident[EI_DATA] == ELFDATA2LSB ? le32toh(crc) : be32toh(crc);
	return link;
}

bool op_next_load_relocation(struct op_load_relocations *walk)
{
	const GElf_Shdr *header = &walk->header;
	while (!walk->data || !gelf_getrela(walk->data, walk->next++, &walk->each)) {
		walk->section = elf_nextscn(walk->elf, walk->section);
		if (!walk->section)
			return false;
		bool is_loaded = gelf_getshdr(walk->section, &walk->header) &&
				 header->sh_type == SHT_RELA && (header->sh_flags & SHF_ALLOC) &&
				 header->sh_size <= MOST_RELOCATION_BYTES;
		walk->data = is_loaded ? elf_getdata(walk->section, NULL) : NULL;
		walk->next = 0;
	}
	return true;
}

bool op_debug_link_places(const struct op_debug_link *link, const char *path,
			  struct op_strings *places)
{
	int dir_length = (int)(op_base_name(path) - path);
	OP_AUTO_FREE char *hidden = op_format("%.*s.debug/%s", dir_length, path, link->name);
	OP_AUTO_FREE char *beside = op_format("%.*s%s", dir_length, path, link->name);
	return hidden && beside && op_strings_add(places, hidden) &&
	       (strcmp(beside, path) == 0 || op_strings_add(places, beside));
}

bool op_debug_link_matches(const struct op_debug_link *link, const struct op_build_id *build_id,
			   int fd)
{
	OP_SCOPED(op_elf) file = { 0 };
	if (!op_elf_open(&file, fd))
		return false;
	if (build_id->size && !op_build_id_equal(build_id, &file.build_id))
		return false;
	uLong crc = 0;
	uint8_t block[64 * OP_KIB];
	ssize_t got;
	for (off_t at = 0; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		crc = crc32(crc, block, got);
	return got == 0 && crc == link->crc;
}
