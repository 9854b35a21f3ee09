#include "daemon/unwind/frame_sections.h"

#include <sys/stat.h>

#include "daemon/unwind/vetting.h"

// Real tables stay far below this; it keeps a hostile file from taking our memory.
#define READ_LIMIT (512 * OP_MIB)

void op_frame_sections_release(struct op_frame_sections *frames)
{
	if (frames->eh_frame)
		dwarf_cfi_end(frames->eh_frame);
	dwarf_end(frames->dwarf);
	elf_end(frames->whole_file);
}

// In our copy of the headers, so that libdw reads nothing but what is needed and vetted.
static void hide_sections(const struct op_elf *file, const char *part, const Elf_Scn *spared)
{
	for (struct op_named_sections each = { .elf = file->elf }; op_next_named_section(&each);) {
		if (each.section == spared || !strstr(each.name, part))
			continue;
		each.header.sh_name = 0;
		each.header.sh_type = SHT_NOBITS;
		gelf_update_shdr(each.section, &each.header);
	}
}

static struct op_error *take_if_harmless(struct op_frame_sections *frames, Elf *elf,
					 const struct op_frame_section *section)
{
	bool is_harmless;
	OP_TRY(op_vet_frames(section, &is_harmless));
	frames->eh_frame = is_harmless ? dwarf_getcfi_elf(elf) : NULL;
	return NULL;
}

static struct op_error *read_by_section(struct op_frame_sections *frames, const struct op_elf *file,
					Elf_Scn *section, uint64_t address)
{
	if (op_elf_size_of_sections(file, ".eh_frame", READ_LIMIT) > READ_LIMIT)
		return NULL;
	GElf_Shdr header;
	Elf_Scn *index_section = op_elf_section(file, ".eh_frame_hdr", &header);
	const Elf_Data *data = index_section ? elf_rawdata(index_section, NULL) : NULL;
	struct op_cursor index = { 0 };
	if (data && data->d_buf)
		index = (struct op_cursor){ .data = data->d_buf, .size = data->d_size };
	int64_t start;
	// Without the index, libdw goes through the entries in turn.
	bool is_usual = op_frame_index_start(index, &start) && header.sh_addr + start == address;
	hide_sections(file, ".eh_frame_hdr", is_usual ? index_section : NULL);
	struct op_frame_section vetted = { .ident = file->header.e_ident,
					   .data = elf_rawdata(section, NULL),
					   .is_eh_frame = true,
					   .index = is_usual ? index : (struct op_cursor){ 0 } };
	return take_if_harmless(frames, file->elf, &vetted);
}

static bool find_index_segment(const struct op_elf *file, GElf_Phdr *ret)
{
	for (int i = 0; gelf_getphdr(file->elf, i, ret); i++)
		if (ret->p_type == PT_GNU_EH_FRAME)
			return true;
	return false;
}

// libdw then reads the whole file, and libelf leaks the parts that it had read before. So this
// takes a handle of its own.
static struct op_error *read_by_segment(struct op_frame_sections *frames, const struct op_elf *file,
					int fd)
{
	struct stat status;
	GElf_Phdr segment;
	if (!find_index_segment(file, &segment) || fstat(fd, &status) ||
	    (uint64_t)status.st_size > READ_LIMIT)
		return NULL;
	// The file may have been written over since its headers were first read.
	struct op_elf whole = { .elf = frames->whole_file = elf_begin(fd, ELF_C_READ, NULL) };
	size_t size = 0;
	char *bytes = elf_cntl(whole.elf, ELF_C_FDREAD) ? NULL : elf_rawfile(whole.elf, &size);
	if (!bytes || op_elf_any_section(&whole, ".eh_frame", &(GElf_Shdr){ 0 }) ||
	    !find_index_segment(&whole, &segment) || segment.p_offset > size)
		return NULL;
	struct op_cursor index = { .data = (uint8_t *)bytes + segment.p_offset,
				   .size = OP_MIN(segment.p_filesz, size - segment.p_offset) };
	int64_t start;
	if (!op_frame_index_start(index, &start) || segment.p_offset + start >= size)
		return NULL;
	Elf_Data data = { .d_buf = bytes + segment.p_offset + start,
			  .d_size = size - (segment.p_offset + start) };
	return take_if_harmless(frames, whole.elf,
				&(struct op_frame_section){ (unsigned char *)bytes, &data,
							    .is_eh_frame = true, .has_no_end = true,
							    .index = index });
}

struct op_error *op_read_eh_frame(struct op_frame_sections *frames, const struct op_elf *file,
				  int fd)
{
	GElf_Shdr header;
	Elf_Scn *section = op_elf_any_section(file, ".eh_frame", &header);
	return section ? read_by_section(frames, file, section, header.sh_addr) :
			 read_by_segment(frames, file, fd);
}

struct op_error *op_read_debug_frame(struct op_frame_sections *frames, const struct op_elf *file)
{
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(file, ".debug_frame", &header);
	section = section ? section : op_elf_section(file, ".zdebug_frame", &header);
	if (!section)
		return NULL;
	hide_sections(file, "debug", section);
	hide_sections(file, ".gdb_index", NULL);
	if (op_elf_size_of_sections(file, "debug_frame", READ_LIMIT) > READ_LIMIT)
		return NULL;
	dwarf_end(frames->dwarf);
	frames->debug_frame = NULL;
	frames->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	// Only now has it been inflated.
	struct op_frame_section vetted = { .ident = file->header.e_ident,
					   .data = frames->dwarf ? elf_getdata(section, NULL) :
								   NULL };
	bool is_harmless;
	OP_TRY(op_vet_frames(&vetted, &is_harmless));
	frames->debug_frame = is_harmless ? dwarf_getcfi(frames->dwarf) : NULL;
	return NULL;
}
