#include "pp/symbols/image_symbols.h"

#include "libdb/layout.h"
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
		[OP_GAP_OUTSIDE_KERNEL] = { "the kernel code is in no known function, as with BPF "
					    "programs",
					    "There is no remedy in this release." },
	};
	return causes[gap];
}

void op_image_symbols_release(struct op_image_symbols *symbols)
{
	op_symbols_release(&symbols->symbols);
	op_found_files_release(&symbols->files);
	op_buffer_release(&symbols->kept_symbols);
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
		op_notify_error(search->notices,
				op_error_advise(err, "%s has no names.", image->info.path));
	else if (!op_ends_with(op_buffer_text(&symbols->kept_symbols), "\n" OP_SYMBOLS_END))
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

static struct op_error *load_kernel(struct op_image_symbols *symbols,
				    const struct op_search *search,
				    const struct op_profile_image *image)
{
	const struct op_image_info *info = &image->info;
	symbols->is_kernel = true;
	if (info->kind == OP_IMAGE_KERNEL && !info->fault) {
		OP_TRY(op_search_vmlinux(search, image, &symbols->files));
		OP_TRY(add_from_files(symbols, search));
	}
	const struct op_binary *vmlinux =
		symbols->files.debug ? symbols->files.debug : symbols->files.code;
	if (!vmlinux || !op_binary_find_symbol(vmlinux, "_stext", &symbols->text_start)) {
		symbols->symbols.count = 0;
		op_found_files_release(&symbols->files);
		if (*info->store_name)
			OP_TRY(add_from_store(symbols, search, image));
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
	if (op_image_is_kernel(kind)) {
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

bool op_image_symbols_line(struct op_image_symbols *symbols, uint64_t address, const char **file,
			   unsigned int *line)
{
	struct op_binary *binary =
		symbols->files.debug ? symbols->files.debug : symbols->files.code;
	return binary && op_binary_find_line(binary, address, file, line);
}
