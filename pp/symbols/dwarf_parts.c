#include "pp/symbols/dwarf_parts.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

// Mapping saves memory, but a file that is cut short under a mapping kills its reader.
#define MOST_BYTES_READ (256 * OP_MIB)
#define GNU_HEADER_SIZE 12 // "ZLIB", and the size in big-endian order.

#define NAMES(name) ".debug_" name "\0.debug_" name ".dwo"
#define NAME_ROOM 48

// Serves as a view's table of section names too, so each has its split name right behind it.
static const char names[OP_DWARF_PARTS][NAME_ROOM] = {
	[OP_DWARF_INFO] = NAMES("info"),
	[OP_DWARF_ABBREV] = NAMES("abbrev"),
	[OP_DWARF_LINE] = NAMES("line"),
	[OP_DWARF_LINE_STR] = NAMES("line_str"),
	[OP_DWARF_STR] = NAMES("str"),
	[OP_DWARF_STR_OFFSETS] = NAMES("str_offsets"),
	[OP_DWARF_ADDR] = NAMES("addr"),
	[OP_DWARF_RANGES] = NAMES("ranges"),
	[OP_DWARF_RNGLISTS] = NAMES("rnglists"),
	[OP_DWARF_CU_INDEX] = ".debug_cu_index\0.debug_cu_index",
};

static const char *name_of(enum op_dwarf_part part, bool is_split)
{
	return names[part] + (is_split ? strlen(names[part]) + 1 : 0);
}

// The last, since a .dwo file has one .debug_info.dwo for each shared type before that of its code.
static Elf_Scn *find_section(Elf *elf, const char *name, bool *is_gnu)
{
	Elf_Scn *found = NULL;
	for (struct op_named_sections each = { .elf = elf }; op_next_named_section(&each);) {
		if (each.header.sh_type == SHT_NOBITS || !each.header.sh_size)
			continue;
		bool has_z = op_starts_with(each.name, ".z");
		if (*each.name && strcmp(each.name + 1 + has_z, name + 1) == 0) {
			found = each.section;
			*is_gnu = has_z;
		}
	}
	return found;
}

static bool inflate_zstd(struct op_dwarf_file *file, enum op_dwarf_part part, const Elf_Data *data,
			 size_t size)
{
	size_t skipped = file->parts.header.e_ident[EI_CLASS] == ELFCLASS32 ? sizeof(Elf32_Chdr) :
									      sizeof(Elf64_Chdr);
	void *room = file->inflated[part] = malloc(size + 1);
	file->parts.of[part] = (struct op_cursor){ .data = room, .size = size };
	return room && ZSTD_decompress(room, size, (const uint8_t *)data->d_buf + skipped,
				       data->d_size - skipped) == size;
}

static struct op_error *read_part(struct op_dwarf_file *file, Elf *elf, enum op_dwarf_part part)
{
	const char *name = name_of(part, file->parts.is_split);
	bool is_gnu = false;
	Elf_Scn *section = find_section(elf, name, &is_gnu);
	GElf_Shdr header;
	if (!section || !gelf_getshdr(section, &header))
		return NULL;
	Elf_Data *data = header.sh_size <= OP_DWARF_LIMIT ? elf_getdata(section, NULL) : NULL;
	GElf_Chdr packing = { .ch_size = header.sh_size };
	bool is_packed = header.sh_flags & SHF_COMPRESSED;
	bool is_sound = data && data->d_buf && (!is_packed || gelf_getchdr(section, &packing));
	// In a module, libdw has inflated it already.
	is_gnu = is_gnu && is_sound && data->d_size >= GNU_HEADER_SIZE &&
		 memcmp(data->d_buf, "ZLIB", 4) == 0;
	if (is_gnu) {
		struct op_cursor in = { .data = data->d_buf, .size = data->d_size, .pos = 4 };
		packing.ch_size = be64toh(op_cursor_u64(&in));
	}
	if (packing.ch_size > OP_DWARF_LIMIT)
		return op_error_new(EFBIG, "its section %s is over the limit of 4 GB", name);
	if (is_sound && packing.ch_type == ELFCOMPRESS_ZSTD) {
		is_sound = inflate_zstd(file, part, data, packing.ch_size);
	} else if (is_sound) {
		is_sound = (!is_packed || elf_compress(section, 0, 0) >= 0) &&
			   (!is_gnu || elf_compress_gnu(section, 0, 0) >= 0) &&
			   (data = elf_getdata(section, NULL));
		if (is_sound)
			file->parts.of[part] =
				(struct op_cursor){ .data = data->d_buf, .size = data->d_size };
	}
	return is_sound ? NULL : op_error_new(EBADMSG, "its section %s is damaged", name);
}

// libdw trusts that a string ends within its section.
static void end_at_last_string(struct op_cursor *strings)
{
	while (strings->size && strings->data[strings->size - 1])
		strings->size--;
}

struct op_error *op_dwarf_file_borrow(struct op_dwarf_file *file, Elf *elf, bool is_split)
{
	file->parts.is_split = is_split;
	if (!elf || !gelf_getehdr(elf, &file->parts.header))
		return op_error_new(EBADMSG, "%s", elf_errmsg(-1));
	for (enum op_dwarf_part part = 0; part < OP_DWARF_PARTS; part++)
		OP_TRY(read_part(file, elf, part));
	end_at_last_string(&file->parts.of[OP_DWARF_STR]);
	end_at_last_string(&file->parts.of[OP_DWARF_LINE_STR]);
	return NULL;
}

// Linkers leave the lines of code that they drop at address 0, from where they may reach into live
// code, and libdw mixes the rows of all sequences. So move each such start out of the way.
static void banish_dropped_lines(struct op_dwarf_parts *parts)
{
	uint8_t size = parts->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	const uint8_t start_at_0[3 + 8] = { 0, 1 + size, DW_LNE_set_address };
	size_t highest = parts->header.e_ident[EI_DATA] == ELFDATA2LSB ? size - 1 : 0;
	struct op_cursor lines = parts->of[OP_DWARF_LINE];
	for (uint8_t *found;
	     lines.size && (found = memmem(lines.data, lines.size, start_at_0, 3 + size));
	     lines = op_cursor_from(lines, found + 3 + size - lines.data))
		found[3 + highest] = 0xfe;
}

struct op_error *op_dwarf_file_read(struct op_dwarf_file *file, const struct op_binary *binary,
				    bool is_split)
{
	GElf_Shdr header;
	bool is_mapped = op_elf_section(&binary->elf, name_of(OP_DWARF_INFO, is_split), &header) &&
			 !(header.sh_flags & SHF_COMPRESSED) && header.sh_size > MOST_BYTES_READ;
	file->elf = elf_begin(binary->fd, is_mapped ? ELF_C_READ_MMAP_PRIVATE : ELF_C_READ, NULL);
	OP_TRY(op_dwarf_file_borrow(file, file->elf, is_split));
	banish_dropped_lines(&file->parts);
	return NULL;
}

void op_dwarf_file_release(struct op_dwarf_file *file)
{
	for (enum op_dwarf_part part = 0; part < OP_DWARF_PARTS; part++)
		free(file->inflated[part]);
	elf_end(file->elf);
	*file = (struct op_dwarf_file){ 0 };
}

static bool add_section(Elf *elf, GElf_Word type, const char *name, struct op_cursor bytes)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = section ? elf_newdata(section) : NULL;
	if (!data)
		return false;
	data->d_buf = (void *)bytes.data;
	data->d_size = bytes.size;
	GElf_Shdr header = { .sh_name = name - (const char *)names,
			     .sh_type = type,
			     .sh_size = bytes.size };
	return gelf_update_shdr(section, &header);
}

struct op_error *op_dwarf_view_open(struct op_dwarf_view *view, const struct op_dwarf_parts *parts)
{
	// An ELF file in the making, which is never written.
	GElf_Ehdr header = { .e_machine = parts->header.e_machine, .e_shstrndx = 1 };
	memcpy(header.e_ident, parts->header.e_ident, EI_NIDENT);
	const char *no_name = &names[0][NAME_ROOM - 1];
	OP_AUTO_FD int fd = memfd_create("view", MFD_CLOEXEC);
	view->elf = elf_begin(fd, ELF_C_WRITE, NULL);
	OP_TRY_ALLOC(view->elf && elf_cntl(view->elf, ELF_C_FDDONE) == 0 &&
		     gelf_newehdr(view->elf, header.e_ident[EI_CLASS]) &&
		     gelf_update_ehdr(view->elf, &header) &&
		     add_section(view->elf, SHT_STRTAB, no_name,
				 (struct op_cursor){ .data = (const uint8_t *)names,
						     .size = sizeof(names) }));
	for (enum op_dwarf_part part = 0; part < OP_DWARF_CU_INDEX; part++) {
		struct op_cursor bytes = parts->of[part];
		// dwz may share only strings, and libdw refuses a file that has nothing else.
		if (part == OP_DWARF_LINE && !bytes.size)
			bytes = (struct op_cursor){ .data = (const uint8_t *)no_name, .size = 1 };
		OP_TRY_ALLOC(!bytes.size || add_section(view->elf, SHT_PROGBITS,
							name_of(part, parts->is_split), bytes));
	}
	view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL);
	return view->dwarf ? NULL : op_error_new(EBADMSG, "%s", dwarf_errmsg(-1));
}

void op_dwarf_view_release(struct op_dwarf_view *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	*view = (struct op_dwarf_view){ 0 };
}
