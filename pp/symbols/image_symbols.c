#include "pp/symbols/image_symbols.h"

#include "libutil/progress.h"

#define MOST_BYTES (16 * OP_MIB)

void op_image_symbols_release(struct op_image_symbols *symbols)
{
	op_debug_data_free(symbols->debug_data);
	op_symbols_release(&symbols->symbols);
	op_found_files_release(&symbols->files);
	op_buffer_release(&symbols->kept_symbols);
	op_strings_release(&symbols->stub_names);
	op_module_layout_release(&symbols->layout);
}

struct op_error *op_image_symbols_seek_file(struct op_image_symbols *symbols)
{
	if (!symbols->module || symbols->has_sought_file)
		return NULL;
	symbols->has_sought_file = true;
	OP_TRY(op_search_module(symbols->search, symbols->module, &symbols->files));
	return symbols->files.code ?
		       op_module_lay_out(symbols->files.code, &symbols->symbols, &symbols->layout) :
		       NULL;
}

struct op_error *op_image_symbols_blame(const struct op_image_symbols *symbols,
					struct op_binary *file, struct op_error *err)
{
	if (!err || err == &op_out_of_memory)
		return err;
	op_notify_error(file->was_blamed ? NULL : symbols->search->notices, err);
	file->was_blamed = true;
	return NULL;
}

struct op_error *op_image_symbols_seek_debug_data(struct op_image_symbols *symbols)
{
	if (symbols->has_sought_debug_data)
		return NULL;
	symbols->has_sought_debug_data = true;
	OP_ACTIVITY(reading, symbols->search->notices, .what = "Reading the debug data of",
		    .subject = symbols->image->info.path);
	OP_TRY(op_image_symbols_seek_file(symbols));
	// The kernel's file is a gigabyte, and a session has no lack of its names.
	if (!symbols->is_kernel)
		op_search_server(symbols->search, symbols->image, &symbols->files);
	struct op_binary *file = op_richest_file(&symbols->files);
	if (!file || !file->has_lines)
		return NULL;
	return op_debug_data_open(
		(struct op_debug_owner){ symbols->search, symbols->image->info.path, file },
		&symbols->debug_data);
}

struct op_error *op_image_symbols_seek_go(struct op_image_symbols *symbols)
{
	struct op_binary *code = symbols->files.code;
	if (symbols->has_sought_go || !code)
		return NULL;
	symbols->has_sought_go = true;
	struct op_error *err = op_go_module_find(&code->elf, &symbols->go);
	op_go_module_read_data(&symbols->go, &code->elf);
	return op_image_symbols_blame(
		symbols, code,
		op_error_within(err, "%s lacks names or lines", symbols->image->info.path));
}

bool op_image_symbols_address(const struct op_image_symbols *symbols, struct op_frame frame,
			      uint64_t *ret)
{
	if (symbols->has_file_offsets)
		return symbols->files.code &&
		       op_binary_address(symbols->files.code, frame.offset - frame.is_return, ret);
	*ret = symbols->text_start + frame.offset;
	// The kernel's chain marks no pc as interrupted, but a function's start must be one.
	const struct op_symbol *exact = frame.is_return && symbols->is_kernel ?
						op_symbols_find(&symbols->symbols, *ret) :
						NULL;
	*ret -= frame.is_return && *ret && !(exact && exact->address == *ret);
	return true;
}

const struct op_symbol *op_image_symbols_find(const struct op_image_symbols *symbols,
					      struct op_frame frame)
{
	uint64_t address;
	return op_image_symbols_address(symbols, frame, &address) ?
		       op_symbols_find(&symbols->symbols, address) :
		       NULL;
}

uint64_t op_image_symbols_vma(const struct op_image_symbols *symbols, uint64_t address)
{
	const struct op_module_section *section = op_module_section_at(&symbols->layout, address);
	return address - (section ? section->offset : 0);
}

// Sets *ret to NULL if there is none for the address, which it puts in the data's own terms.
static struct op_error *find_debug_data(struct op_image_symbols *symbols, uint64_t *address,
					struct op_debug_data **ret)
{
	OP_TRY(op_image_symbols_seek_debug_data(symbols));
	*ret = symbols->debug_data;
	if (!symbols->module || !*ret)
		return NULL;
	const struct op_module_section *section = op_module_section_at(&symbols->layout, *address);
	uint64_t start;
	if (section && op_debug_section_address(*ret, section->name, &start))
		*address += start - section->offset;
	else
		*ret = NULL;
	return NULL;
}

struct op_error *op_image_symbols_line(struct op_image_symbols *symbols, uint64_t address,
				       struct op_source_line *ret)
{
	struct op_debug_data *data;
	*ret = (struct op_source_line){ 0 };
	if (symbols->jit) {
		struct op_jit_line line = op_jit_function_line(symbols->jit, address);
		*ret = (struct op_source_line){ line.file, line.number };
		return NULL;
	}
	OP_TRY(find_debug_data(symbols, &address, &data));
	if (data)
		OP_TRY(op_debug_line(data, address, ret));
	if (ret->file)
		return NULL;
	OP_TRY(op_image_symbols_seek_go(symbols));
	*ret = op_go_line(&symbols->go, address);
	return NULL;
}

struct op_error *op_image_symbols_scopes(struct op_image_symbols *symbols, uint64_t address,
					 struct op_scopes *scopes)
{
	struct op_debug_data *data;
	scopes->count = 0;
	OP_TRY(find_debug_data(symbols, &address, &data));
	if (data)
		OP_TRY(op_debug_scopes(data, address, scopes));
	if (scopes->count)
		return NULL;
	OP_TRY(op_image_symbols_seek_go(symbols));
	return op_go_scopes(&symbols->go, address, scopes);
}

struct op_error *op_image_symbols_bytes(struct op_image_symbols *symbols, uint64_t address,
					uint64_t size, struct op_buffer *out)
{
	const struct op_jit_function *jit = symbols->jit;
	if (jit && jit->code && size <= jit->size && address - jit->start <= jit->size - size)
		op_buffer_add(out, jit->code + (address - jit->start), size);
	OP_TRY(op_image_symbols_seek_file(symbols));
	const struct op_binary *file = symbols->files.code;
	const struct op_module_section *in_module = op_module_section_at(&symbols->layout, address);
	if (!file || size > MOST_BYTES || (symbols->module && !in_module))
		return NULL;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf.elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
		    !(header.sh_flags & SHF_EXECINSTR) ||
		    (in_module && in_module->index != elf_ndxscn(section)))
			continue;
		uint64_t at = address - (in_module ? in_module->offset : header.sh_addr);
		if (at >= header.sh_size || size > header.sh_size - at)
			continue;
		uint8_t *room = op_buffer_reserve(out, size);
		OP_TRY_ALLOC(room);
		if (pread(file->fd, room, size, (off_t)(header.sh_offset + at)) == (ssize_t)size)
			op_buffer_commit(out, size);
		break;
	}
	return NULL;
}
