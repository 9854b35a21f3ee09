#include "pp/symbols/binary_symbols.h"

#include "config.h" // bfd.h insists on it.

#include <bfd.h>

#include "libutil/file.h"
#include "libutil/map.h"

static void ignore_complaint(const char *format OP_UNUSED, va_list arguments OP_UNUSED)
{
}

// BFD 2.40 prints what it finds amiss here straight to stderr, whatever its error handler is.
static bool check_format_quietly(bfd *file)
{
	OP_AUTO_FD int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	OP_AUTO_FD int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	bool is_quiet = saved >= 0 && nowhere >= 0 && dup2(nowhere, STDERR_FILENO) >= 0;
	bool is_object = bfd_check_format(file, bfd_object);
	fflush(stderr);
	if (is_quiet)
		dup2(saved, STDERR_FILENO);
	return is_object;
}

static bool open_bfd(struct op_binary *binary)
{
	if (binary->bfd)
		return true;
	bfd_init();
	bfd_set_error_handler(ignore_complaint);
	// By descriptor, so that it is the file which we have checked. BFD takes it over.
	int fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
	bfd *opened = fd < 0 ? NULL : bfd_fdopenr(binary->path, NULL, fd);
	if (!opened)
		return false;
	if (check_format_quietly(opened))
		binary->bfd = opened;
	else
		bfd_close(opened);
	return binary->bfd;
}

// The count; or -1 if the table is damaged. *ret ends in NULL, or is NULL when out of memory.
static long read_table(bfd *file, bool is_dynamic, asymbol ***ret)
{
	long bytes = is_dynamic ? bfd_get_dynamic_symtab_upper_bound(file) :
				  bfd_get_symtab_upper_bound(file);
	bool is_absent = bytes < 0 && bfd_get_error() == bfd_error_invalid_operation;
	*ret = calloc(1, OP_MAX(bytes, 0) + sizeof(asymbol *));
	if (!*ret || bytes <= 0)
		return !bytes || is_absent ? 0 : -1;
	long count = is_dynamic ? bfd_canonicalize_dynamic_symtab(file, *ret) :
				  bfd_canonicalize_symtab(file, *ret);
	(*ret)[OP_MAX(count, 0)] = NULL;
	return count;
}

// BFD reads a table whole, and takes several times its size.
static bool has_huge_table(const struct op_binary *binary)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf.elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_size > OP_MOST_TABLE_BYTES &&
		    header.sh_type != SHT_PROGBITS && header.sh_type != SHT_NOBITS)
			return true;
	return false;
}

// BFD keeps the sizes of ELF symbols to itself.
static bool read_sizes(const struct op_elf *file, struct op_u64_map *sizes)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Sym symbol;
		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
			if (!symbol.st_size || symbol.st_shndx == SHN_UNDEF ||
			    GELF_ST_TYPE(symbol.st_info) == STT_TLS)
				continue;
			uint64_t *size = op_u64_map_insert(sizes, symbol.st_value);
			if (!size)
				return false;
			*size = OP_MAX(*size, symbol.st_size);
		}
	}
	return true;
}

static bool is_code_symbol(const asymbol *symbol)
{
	const char *name = symbol->name;
	if (!name || !*name || !(bfd_section_flags(symbol->section) & SEC_CODE) ||
	    (symbol->flags & (BSF_SECTION_SYM | BSF_FILE)))
		return false;
	bool is_arm_marker = name[0] == '$' && name[1] && strchr("atdx", name[1]) &&
			     (!name[2] || name[2] == '.');
	return !is_arm_marker && !op_starts_with(name, ".L");
}

static bool add_symbol(const asymbol *symbol, const struct op_u64_map *sizes,
		       struct op_symbols *symbols)
{
	if (!is_code_symbol(symbol))
		return true;
	uint64_t address = bfd_asymbol_value(symbol);
	const uint64_t *size = op_u64_map_find(sizes, address);
	struct op_symbol added = {
		.address = address,
		.end = size ? address + *size :
			      bfd_section_vma(symbol->section) + bfd_section_size(symbol->section),
		.name = symbol->name,
		.is_sized = size,
		.is_local = symbol->flags & BSF_LOCAL,
		.is_weak = symbol->flags & BSF_WEAK,
	};
	return added.end <= address || op_symbols_push(symbols, added);
}

struct op_error *op_binary_read(struct op_binary *binary)
{
	if (!binary->is_cut && has_huge_table(binary))
		return op_error_new(EFBIG, "%s has a table of over 1 GB, and is not read",
				    binary->path);
	if (has_huge_table(binary) || !open_bfd(binary))
		return op_error_new(ENOEXEC, "%s is not in a usable binary format", binary->path);
	if (!binary->symbols)
		binary->symbol_count = read_table(binary->bfd, false, &binary->symbols);
	OP_TRY_ALLOC(binary->symbols);
	return NULL;
}

struct op_error *op_binary_add_symbols(struct op_binary *binary, bool ignores_sizes,
				       struct op_symbols *symbols)
{
	OP_TRY(op_binary_read(binary));
	OP_SCOPED(op_u64_map) sizes = { 0 };
	long count = OP_MAX(binary->symbol_count, 0);
	long dynamic_count = read_table(binary->bfd, true, &binary->dynamic_symbols);
	OP_TRY_ALLOC(binary->dynamic_symbols &&
		     (ignores_sizes || read_sizes(&binary->elf, &sizes)));
	long stub_count =
		dynamic_count > 0 && binary->has_code ?
			bfd_get_synthetic_symtab(binary->bfd, count, binary->symbols, dynamic_count,
						 binary->dynamic_symbols, &binary->stubs) :
			0;
	for (long i = 0; i < count; i++)
		OP_TRY_ALLOC(add_symbol(binary->symbols[i], &sizes, symbols));
	for (long i = 0; i < dynamic_count; i++)
		OP_TRY_ALLOC(add_symbol(binary->dynamic_symbols[i], &sizes, symbols));
	for (long i = 0; i < stub_count; i++)
		OP_TRY_ALLOC(add_symbol(&binary->stubs[i], &sizes, symbols));
	if (binary->symbol_count < 0 || dynamic_count < 0)
		return op_error_new(EBADMSG, "a symbol table of %s is damaged, and gives no names",
				    binary->path);
	return NULL;
}

bool op_binary_find_symbol(const struct op_binary *binary, const char *name, uint64_t *ret)
{
	for (asymbol **symbol = binary->symbols; symbol && *symbol; symbol++) {
		if ((*symbol)->name && strcmp((*symbol)->name, name) == 0) {
			*ret = bfd_asymbol_value(*symbol);
			return true;
		}
	}
	return false;
}
