#include "pp/symbols/binary.h"

#include "config.h" // bfd.h insists on it.

#include <bfd.h>

#include "libutil/file.h"
#include "pp/symbols/compressed.h"

static bool is_cut(const struct op_binary *binary)
{
	Elf *elf = binary->elf.elf;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_NOBITS &&
		     header.sh_size > binary->id.size - OP_MIN(header.sh_offset, binary->id.size)))
			return true;
	return binary->elf.header.e_shoff && !elf_nextscn(elf, NULL);
}

static struct op_cursor small_section(const struct op_binary *binary, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(&binary->elf, name, &header);
	Elf_Data *data = section && header.sh_size < PATH_MAX ? elf_rawdata(section, NULL) : NULL;
	return (struct op_cursor){ .data = data ? data->d_buf : NULL,
				   .size = data ? data->d_size : 0 };
}

// DWARF 5's link to a shared file. That file has one too, whose checksum stands for a build id.
static struct op_shared_debug_link read_supplement(const struct op_binary *binary, bool is_shared)
{
	struct op_cursor in = small_section(binary, ".debug_sup");
	op_cursor_u16(&in);
	if (op_cursor_u8(&in) != is_shared)
		return (struct op_shared_debug_link){ 0 };
	const char *path = op_cursor_string(&in);
	struct op_cursor sum = op_cursor_block(&in);
	return (struct op_shared_debug_link){ path, op_build_id_from(sum.data, sum.size) };
}

static struct op_binary *take_file(const char *path, int taken)
{
	OP_AUTO_FD int fd = taken;
	struct stat status;
	OP_AUTO(op_binary) *binary = fd < 0 || fstat(fd, &status) ? NULL : malloc(sizeof(*binary));
	if (!binary)
		return NULL;
	*binary = (struct op_binary){ .path = strdup(path),
				      .fd = op_take_fd(&fd),
				      .id = op_file_id_of(&status) };
	if (!binary->path || !op_elf_open(&binary->elf, binary->fd)) {
		int cause = binary->path ? ENOEXEC : ENOMEM;
		op_binary_free(OP_TAKE(binary));
		errno = cause;
		return NULL;
	}
	GElf_Shdr header;
	binary->symbol_bytes =
		op_elf_section(&binary->elf, ".symtab", &header) ? header.sh_size : 0;
	binary->has_lines = op_elf_has_section(&binary->elf, ".debug_info") ||
			    op_elf_has_section(&binary->elf, ".zdebug_info");
	binary->has_code =
		!op_elf_any_section(&binary->elf, ".text", &header) || header.sh_type != SHT_NOBITS;
	binary->is_cut = is_cut(binary);
	if (!binary->elf.build_id.size)
		binary->elf.build_id = read_supplement(binary, true).build_id;
	return OP_TAKE(binary);
}

struct op_binary *op_binary_open(const char *path)
{
	return take_file(path, op_open_regular(AT_FDCWD, path));
}

struct op_binary *op_binary_open_module(const char *path)
{
	struct op_binary *binary = op_binary_open(path);
	OP_AUTO_FD int fd = binary ? -1 : op_open_regular(AT_FDCWD, path);
	return fd < 0 ? binary : take_file(path, op_inflate_file(fd));
}

struct op_binary *op_binary_open_embedded(const struct op_binary *outer)
{
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(&outer->elf, ".gnu_debugdata", &header);
	Elf_Data *data = section && header.sh_size <= OP_MOST_TABLE_BYTES ?
				 elf_rawdata(section, NULL) :
				 NULL;
	return data ? take_file(outer->path, op_inflate_bytes(data->d_buf, data->d_size)) : NULL;
}

void op_binary_free(struct op_binary *binary)
{
	if (!binary)
		return;
	if (binary->bfd)
		bfd_close(binary->bfd);
	free(binary->symbols);
	free(binary->dynamic_symbols);
	free(binary->stubs);
	op_elf_release(&binary->elf);
	op_close(&binary->fd);
	free(binary->path);
	free(binary);
}

bool op_binary_same_code(const struct op_binary *a, const struct op_binary *b)
{
	GElf_Shdr first, second;
	if (!op_elf_any_section(&a->elf, ".text", &first) ||
	    !op_elf_any_section(&b->elf, ".text", &second))
		return a->elf.header.e_entry == b->elf.header.e_entry;
	if (first.sh_addr != second.sh_addr || first.sh_size != second.sh_size)
		return false;
	uint8_t ours[16 * OP_KIB], theirs[sizeof(ours)];
	for (uint64_t at = 0; a->has_code && b->has_code && at < first.sh_size;
	     at += sizeof(ours)) {
		ssize_t size = (ssize_t)OP_MIN(first.sh_size - at, sizeof(ours));
		if (pread(a->fd, ours, size, (off_t)(first.sh_offset + at)) != size ||
		    pread(b->fd, theirs, size, (off_t)(second.sh_offset + at)) != size ||
		    memcmp(ours, theirs, size) != 0)
			return false;
	}
	return true;
}

bool op_binary_address(const struct op_binary *binary, uint64_t offset, uint64_t *ret)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(binary->elf.elf, i, &segment); i++) {
		*ret = offset - segment.p_offset + segment.p_vaddr;
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    offset - segment.p_offset < segment.p_filesz)
			return true;
	}
	return false;
}

struct op_code_start op_binary_code_start(const struct op_binary *binary)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(binary->elf.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			return (struct op_code_start){ segment.p_offset,
						       binary->elf.header.e_type == ET_EXEC ?
							       segment.p_vaddr :
							       0 };
	return (struct op_code_start){ 0 };
}

struct op_shared_debug_link op_binary_shared_debug_link(const struct op_binary *binary)
{
	struct op_cursor in = small_section(binary, ".gnu_debugaltlink");
	if (!in.size)
		return read_supplement(binary, false);
	const char *path = op_cursor_string(&in);
	return (struct op_shared_debug_link){
		path, op_build_id_from(in.data + in.pos, in.overrun ? 0 : op_cursor_left(&in))
	};
}

char *op_debug_path_of(const char *root, const struct op_build_id *build_id)
{
	struct op_build_id_text id = op_build_id_text(build_id);
	return op_format("%s" OP_DEBUG_ROOT "/.build-id/%.2s/%s.debug", root ? root : "", id.hex,
			 id.hex + 2);
}

char *op_binary_soname(const struct op_binary *binary)
{
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(&binary->elf, ".dynamic", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	const char *name = NULL;
	GElf_Dyn entry;
	for (int i = 0; data && !name && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			name = elf_strptr(binary->elf.elf, header.sh_link, entry.d_un.d_val);
	return strdup(name ? name : "");
}
