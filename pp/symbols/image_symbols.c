#include "pp/symbols/image_symbols.h"

#include "libdb/layout.h"
#include "libop/kernel_names.h"
#include "libutil/file.h"

#define KEPT_SYMBOLS_LIMIT (256 * OP_MIB)

struct op_cause op_cause_of_gap(enum op_gap gap)
{
	static const struct op_cause causes[OP_GAPS] = {
		[OP_NAMED] = { "named", NULL },
		[OP_GAP_NO_SYMBOL] = { "no symbol covers the address: the binary is stripped",
				       "Install its debug package, or give --image-path a "
				       "directory with the unstripped build." },
		[OP_GAP_NO_FILE] = { "the binary is missing, unreadable or not ELF",
				     "Give --image-path a directory with the build that ran, or "
				     "record again with it in place." },
		[OP_GAP_GENERATED] = { "the code was generated at run time",
				       "There is no remedy in this release; tgid:N tells the "
				       "processes apart." },
		[OP_GAP_VDSO] = { "the vdso names only its entry points",
				  "Its callers, in opreport -c, tell which call it was." },
		[OP_GAP_UNMAPPED] = { "the address was in no known mapping",
				      "The process ended before it could be read, or moved its "
				      "code; profile it from its start." },
		[OP_GAP_NO_KERNEL_SYMBOLS] = { "the session has no kernel symbols",
					       "Record as root, with kernel.kptr_restrict below "
					       "2." },
		[OP_GAP_NO_MODULE_SYMBOLS] = { "the module was unloaded before its symbols were "
					       "read",
					       "Give --image-path a directory with its file, or "
					       "record with the driver." },
		[OP_GAP_OUTSIDE_KERNEL] = { "the kernel code is in no known function, as with "
					    "trampolines, seccomp filters, and modules that came "
					    "or went just then",
					    "For such modules, record with the driver." },
	};
	return causes[gap];
}

void op_image_symbols_release(struct op_image_symbols *symbols)
{
	op_symbols_release(&symbols->symbols);
	op_found_files_release(&symbols->files);
	op_buffer_release(&symbols->kept_symbols);
	op_module_layout_release(&symbols->layout);
}

static struct op_error *add_from_files(struct op_image_symbols *symbols,
				       const struct op_search *search)
{
	struct op_binary *binaries[] = { symbols->files.code, symbols->files.debug };
	for (size_t i = 0; i < OP_COUNT(binaries); i++) {
		struct op_error *err =
			binaries[i] ? op_binary_add_symbols(binaries[i], &symbols->symbols) : NULL;
		if (err && err->code == ENOMEM)
			return err;
		op_notify_error(search->notices, err);
	}
	return NULL;
}

// Each line is "offset type name", or "offset -" where code ends.
static struct op_error *add_from_store(struct op_image_symbols *symbols,
				       const struct op_search *search,
				       const struct op_profile_image *image)
{
	OP_AUTO_FREE char *path = op_format("%s/%s", image->store, image->info.store_name);
	OP_TRY_ALLOC(path);
	struct op_error *err =
		op_read_file(AT_FDCWD, path, KEPT_SYMBOLS_LIMIT, &symbols->kept_symbols);
	if (err)
		return err;
	if (!op_ends_with(op_buffer_text(&symbols->kept_symbols), "\n" OP_SYMBOLS_END))
		op_notify(search->notices, "warning: %s is cut short, so %s lacks some names.",
			  path, image->info.path);
	uint64_t last_end = 0;
	for (char *rest = symbols->kept_symbols.size ? (char *)symbols->kept_symbols.data : NULL;
	     rest;) {
		char *line = strsep(&rest, "\n");
		struct op_symbol symbol = { .address = strtoull(line, &line, 16) };
		if (!rest || line[0] != ' ' || !line[1])
			continue;
		symbol.name = line[2] ? line + 3 : NULL;
		symbol.is_local = line[1] == 't';
		symbol.is_weak = line[1] == 'w' || line[1] == 'W';
		last_end = OP_MAX(last_end, symbol.address);
		OP_TRY_ALLOC(op_symbols_push(&symbols->symbols, symbol));
	}
	OP_VECTOR_FOR_EACH(symbol, &symbols->symbols)
		symbol->end = last_end;
	return NULL;
}

static struct op_error *seek_module_file(struct op_image_symbols *symbols)
{
	if (symbols->has_sought_file)
		return NULL;
	symbols->has_sought_file = true;
	OP_TRY(op_search_module(symbols->search, symbols->module, &symbols->files));
	return symbols->files.code ?
		       op_module_lay_out(symbols->files.code, &symbols->symbols, &symbols->layout) :
		       NULL;
}

static struct op_error *load_module(struct op_image_symbols *symbols,
				    const struct op_search *search,
				    const struct op_profile_image *image)
{
	symbols->search = search;
	symbols->module = image;
	OP_AUTO(op_error) *err = add_from_store(symbols, search, image);
	if (err)
		OP_TRY(seek_module_file(symbols));
	if (symbols->files.code)
		OP_TRY(op_module_add_symbols(symbols->files.code, &symbols->layout,
					     &symbols->symbols));
	else if (err)
		op_notify(search->notices,
			  "warning: the module %s has no names: %s. Give --image-path a directory "
			  "with its file.",
			  op_base_name(image->info.path), err->cause);
	// These are only aliases, by which the loader finds the functions.
	OP_VECTOR_FOR_EACH(symbol, &symbols->symbols)
		if (symbol->name && (strcmp(symbol->name, "init_module") == 0 ||
				     strcmp(symbol->name, "cleanup_module") == 0))
			symbol->is_local = symbol->is_weak = true;
	symbols->gap = symbols->symbols.count ? OP_GAP_OUTSIDE_KERNEL : OP_GAP_NO_MODULE_SYMBOLS;
	return NULL;
}

// A mark such as __sched_text_start would be taken for the function at its address.
static void drop_marks(struct op_symbols *symbols)
{
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(symbol, symbols)
		if (op_names_function(symbol->name))
			symbols->items[kept++] = *symbol;
	symbols->count = kept;
}

static struct op_error *load_kernel(struct op_image_symbols *symbols,
				    const struct op_search *search,
				    const struct op_profile_image *image)
{
	const struct op_image_info *info = &image->info;
	if (!info->fault) {
		OP_TRY(op_search_vmlinux(search, image, &symbols->files));
		OP_TRY(add_from_files(symbols, search));
		drop_marks(&symbols->symbols);
	}
	const struct op_binary *vmlinux =
		symbols->files.debug ? symbols->files.debug : symbols->files.code;
	if (!vmlinux || !op_binary_find_symbol(vmlinux, "_stext", &symbols->text_start)) {
		symbols->symbols.count = 0;
		op_found_files_release(&symbols->files);
		if (*info->store_name)
			op_notify_error(search->notices,
					op_error_advise(add_from_store(symbols, search, image),
							"%s has no names.", info->path));
	}
	symbols->gap = symbols->symbols.count || info->fault == OP_FAULT_UNMAPPED ?
			       OP_GAP_OUTSIDE_KERNEL :
			       OP_GAP_NO_KERNEL_SYMBOLS;
	return NULL;
}

struct op_error *op_image_symbols_load(struct op_image_symbols *symbols,
				       const struct op_search *search,
				       const struct op_profile_image *image)
{
	enum op_image_kind kind = image->info.kind;
	symbols->is_loaded = true;
	symbols->is_kernel = op_image_is_kernel(kind) || op_image_is_interrupt(&image->info);
	if (kind == OP_IMAGE_BPF || op_image_is_interrupt(&image->info)) {
		OP_TRY_ALLOC(op_symbols_push(
			&symbols->symbols,
			(struct op_symbol){ .end = UINT64_MAX, .name = image->info.path }));
	} else if (kind == OP_IMAGE_MODULE) {
		OP_TRY(load_module(symbols, search, image));
	} else if (kind == OP_IMAGE_KERNEL) {
		OP_TRY(load_kernel(symbols, search, image));
	} else if (kind == OP_IMAGE_FILE || kind == OP_IMAGE_VDSO) {
		OP_TRY(op_search_image(search, image, &symbols->files));
		OP_TRY(add_from_files(symbols, search));
		symbols->gap = !symbols->files.code  ? OP_GAP_NO_FILE :
			       kind == OP_IMAGE_VDSO ? OP_GAP_VDSO :
						       OP_GAP_NO_SYMBOL;
	} else {
		symbols->gap =
			image->info.fault == OP_FAULT_UNMAPPED ? OP_GAP_UNMAPPED : OP_GAP_GENERATED;
	}
	op_symbols_finish(&symbols->symbols);
	return NULL;
}

const struct op_symbol *op_image_symbols_find(const struct op_image_symbols *symbols,
					      struct op_frame frame)
{
	uint64_t address;
	if (!symbols->is_kernel)
		return symbols->files.code &&
				       op_binary_address(symbols->files.code,
							 frame.offset - frame.is_return, &address) ?
			       op_symbols_find(&symbols->symbols, address) :
			       NULL;
	// The kernel's chain marks no pc as interrupted, but a function's start must be one.
	address = symbols->text_start + frame.offset;
	const struct op_symbol *exact = op_symbols_find(&symbols->symbols, address);
	return !frame.is_return || (exact && exact->address == address) ?
		       exact :
		       op_symbols_find(&symbols->symbols, address - 1);
}

struct op_error *op_image_symbols_line(struct op_image_symbols *symbols, uint64_t address,
				       const char **file, unsigned int *line)
{
	if (symbols->module)
		OP_TRY(seek_module_file(symbols));
	struct op_binary *binary =
		symbols->files.debug ? symbols->files.debug : symbols->files.code;
	const struct op_module_section *section = op_module_section_at(&symbols->layout, address);
	bool is_found = section ? op_binary_find_line_in(binary, section->name,
							 address - section->offset, file, line) :
				  binary && !symbols->module &&
					  op_binary_find_line(binary, address, file, line);
	*file = is_found ? *file : NULL;
	return NULL;
}
