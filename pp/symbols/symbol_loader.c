#include "pp/symbols/symbol_loader.h"

#include <inttypes.h>

#include "libdb/layout.h"
#include "libop/kernel_names.h"
#include "libutil/file.h"
#include "libutil/progress.h"
#include "pp/symbols/binary_symbols.h"
#include "pp/symbols/descriptors.h"
#include "pp/symbols/fit.h"
#include "pp/symbols/search_original.h"
#include "pp/symbols/stubs.h"
#include "pp/symbols/unsized.h"

#define KEPT_SYMBOLS_LIMIT (256 * OP_MIB)

static struct op_error *add_from_files(struct op_image_symbols *symbols, bool ignores_sizes)
{
	const struct op_found_files *files = &symbols->files;
	struct op_binary *binaries[] = { files->code, files->debug, files->lesser };
	for (size_t i = 0; i < OP_COUNT(binaries); i++)
		if (binaries[i])
			OP_TRY(op_image_symbols_blame(symbols, binaries[i],
						      op_binary_add_symbols(binaries[i],
									    ignores_sizes,
									    &symbols->symbols)));
	return NULL;
}

// MiniDebugInfo has the functions that the dynamic symbols lack.
static struct op_error *seek_embedded(struct op_image_symbols *symbols)
{
	struct op_found_files *files = &symbols->files;
	if (files->debug || !op_elf_has_section(&files->code->elf, ".gnu_debugdata"))
		return NULL;
	OP_AUTO(op_binary) *embedded = op_binary_open_embedded(files->code);
	if (embedded && !embedded->is_cut && op_binary_same_code(files->code, embedded)) {
		files->lesser = OP_TAKE(embedded);
		return NULL;
	}
	return op_image_symbols_blame(
		symbols, files->code,
		op_error_new(EBADMSG,
			     "%s lacks some names: its section .gnu_debugdata is damaged, or over "
			     "the limit of 256 MB",
			     symbols->image->info.path));
}

static struct op_error *load_program(struct op_image_symbols *symbols)
{
	struct op_found_files *files = &symbols->files;
	OP_TRY(op_search_image(symbols->search, symbols->image, files));
	if (!files->code)
		return NULL;
	if (!op_richest_file(files)->symbol_bytes)
		OP_TRY(seek_embedded(symbols));
	if (!op_richest_file(files)->symbol_bytes && !files->lesser)
		op_search_server(symbols->search, symbols->image, files);
	OP_TRY(add_from_files(symbols, false));
	if (files->code->is_cut)
		OP_TRY(op_image_symbols_blame(symbols, files->code,
					      op_error_new(EBADMSG, "%s is damaged or cut short",
							   symbols->image->info.path)));
	if (!op_richest_file(files)->symbol_bytes) {
		OP_TRY(op_image_symbols_seek_go(symbols));
		OP_TRY(op_go_add_symbols(&symbols->go, &symbols->symbols));
	}
	op_symbols_finish(&symbols->symbols);
	if (!op_richest_file(files)->symbol_bytes && !files->lesser)
		OP_TRY(op_bound_unsized_symbols(files->code, &symbols->symbols));
	return op_name_stubs(files->code, &symbols->symbols, &symbols->stub_names);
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
		struct op_symbol symbol = { .address = op_take_hex(&rest) };
		char *line = rest;
		if ((rest = strchr(line, '\n')))
			*rest++ = 0;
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

// These are only aliases, by which the loader finds the functions.
static void demote_module_aliases(struct op_symbols *symbols)
{
	OP_VECTOR_FOR_EACH(symbol, symbols)
		if (symbol->name && (strcmp(symbol->name, "init_module") == 0 ||
				     strcmp(symbol->name, "cleanup_module") == 0))
			symbol->is_local = symbol->is_weak = true;
}

static struct op_error *load_module(struct op_image_symbols *symbols,
				    const struct op_search *search,
				    const struct op_profile_image *image)
{
	symbols->module = image;
	OP_AUTO(op_error) *err = add_from_store(symbols, search, image);
	if (err)
		OP_TRY(op_image_symbols_seek_file(symbols));
	if (symbols->files.code)
		OP_TRY(op_module_add_symbols(symbols->files.code, &symbols->layout,
					     &symbols->symbols));
	else if (err)
		op_notify(search->notices,
			  "warning: the module %s has no names: %s. Give --image-path a directory "
			  "with its file.",
			  op_base_name(image->info.path), err->cause);
	demote_module_aliases(&symbols->symbols);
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
		OP_TRY(add_from_files(symbols, false));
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

// Each line is "address type name", and a module's has its name after a tab.
static struct op_error *add_from_kallsyms(struct op_image_symbols *symbols)
{
	uint64_t start = 0, end = 0;
	for (char *rest = (char *)symbols->kept_symbols.data; rest;) {
		char *line = op_trim(strsep(&rest, "\n"));
		struct op_symbol symbol = { .address = strtoull(line, &line, 16) };
		if (strlen(line) < 4 || !strchr("tTwW", line[1]) || strchr(line, '\t'))
			continue;
		symbol.name = line + 3;
		symbol.is_local = line[1] == 't';
		symbol.is_weak = line[1] == 'w' || line[1] == 'W';
		start = strcmp(symbol.name, "_stext") == 0 ? symbol.address : start;
		end = OP_MAX(end, symbol.address);
		OP_TRY_ALLOC(!op_names_function(symbol.name) ||
			     op_symbols_push(&symbols->symbols, symbol));
	}
	OP_VECTOR_FOR_EACH(symbol, &symbols->symbols)
		symbol->end = end;
	symbols->text_start = start;
	symbols->symbols.count = start ? symbols->symbols.count : 0;
	if (!start && symbols->kept_symbols.size)
		op_notify(symbols->search->notices,
			  "warning: " OP_KALLSYMS_IMAGE " shows no addresses; report as root.");
	return NULL;
}

static struct op_error *add_from_original_file(struct op_image_symbols *symbols,
					       const struct op_profile_image *image)
{
	OP_TRY(op_search_original(symbols->search, image, &symbols->files));
	const struct op_binary *code = symbols->files.code, *debug = symbols->files.debug;
	if (!code)
		return NULL;
	if (image->info.kind == OP_IMAGE_MODULE) {
		symbols->module = image;
		symbols->has_sought_file = true;
		OP_TRY(op_module_lay_out(code, &symbols->symbols, &symbols->layout));
		OP_TRY(op_module_add_symbols(code, &symbols->layout, &symbols->symbols));
		demote_module_aliases(&symbols->symbols);
		return NULL;
	}
	// A stripped file's dynamic symbols have unnamed functions between them.
	bool ignores_sizes = code->symbol_bytes || (debug && debug->symbol_bytes);
	OP_TRY(add_from_files(symbols, ignores_sizes));
	OP_TRY(op_add_described_functions(code, op_richest_file(&symbols->files),
					  &symbols->symbols));
	GElf_Shdr text;
	if (symbols->is_kernel && op_elf_any_section(&code->elf, ".text", &text)) {
		symbols->text_start = text.sh_addr;
		drop_marks(&symbols->symbols);
	}
	return NULL;
}

static struct op_error *check_mtime(struct op_image_symbols *symbols,
				    const struct op_profile *profile, uint32_t index)
{
	const struct op_image_info *info = &profile->images.items[index].info;
	bool fits;
	if (!symbols->files.code || op_has_recorded_mtime(symbols->files.code, info))
		return NULL;
	OP_TRY(op_samples_fit(symbols, profile, index, &fits));
	if (fits) {
		op_notify(symbols->search->notices,
			  "warning: the mtime is not the recorded one, but every sample fits the "
			  "code, "
			  "so names are taken from %s",
			  symbols->files.code->path);
		return NULL;
	}
	op_notify(symbols->search->notices,
		  "warning: a file has changed since it was profiled, and gives no names. Give "
		  "--image-path the build that ran; if this is it, run: touch -d @%" PRIu64 " %s",
		  info->file.mtime / OP_SECOND, symbols->files.code->path);
	symbols->symbols.count = 0;
	op_found_files_release(&symbols->files);
	return NULL;
}

static struct op_error *load_original(struct op_image_symbols *symbols,
				      const struct op_profile *profile, uint32_t index)
{
	const struct op_profile_image *image = &profile->images.items[index];
	if (strcmp(image->info.path, OP_KALLSYMS_IMAGE) == 0) {
		OP_TRY(op_read_original_kallsyms(symbols->search, image, &symbols->kept_symbols));
		OP_TRY(add_from_kallsyms(symbols));
	} else if (strcmp(image->info.path, OP_NAMELESS_KERNEL_IMAGE) != 0) {
		OP_TRY(add_from_original_file(symbols, image));
	}
	op_symbols_finish(&symbols->symbols);
	if (symbols->files.code && !op_richest_file(&symbols->files)->symbol_bytes)
		OP_TRY(op_bound_unsized_symbols(symbols->files.code, &symbols->symbols));
	OP_TRY(check_mtime(symbols, profile, index));
	if (symbols->is_kernel)
		symbols->gap =
			symbols->symbols.count ? OP_GAP_OUTSIDE_KERNEL : OP_GAP_NO_KERNEL_SYMBOLS;
	else
		symbols->gap = symbols->files.code ? OP_GAP_NO_SYMBOL : OP_GAP_NO_FILE;
	return NULL;
}

static enum op_gap gap_of_generated(const struct op_jit_code *code)
{
	static const enum op_gap gaps[OP_RUNTIMES] = { OP_GAP_GENERATED, OP_GAP_JVM, OP_GAP_V8,
						       OP_GAP_DOTNET, OP_GAP_ERLANG };
	return gaps[code ? op_jit_code_runtime(code) : OP_RUNTIME_UNKNOWN];
}

static struct op_error *load_jit_function(struct op_image_symbols *symbols,
					  const struct op_jit_function *function)
{
	struct op_symbol symbol = { .address = function->start,
				    .end = function->start + function->size,
				    .name = function->name,
				    .is_sized = true };
	symbols->jit = function;
	symbols->text_start = function->start;
	symbols->gap = OP_GAP_GENERATED;
	OP_TRY_ALLOC(op_symbols_push(&symbols->symbols, symbol));
	return NULL;
}

struct op_error *op_image_symbols_load(struct op_image_symbols *symbols,
				       const struct op_search *search,
				       const struct op_profile *profile, uint32_t index)
{
	const struct op_profile_image *image = &profile->images.items[index];
	enum op_image_kind kind = image->info.kind;
	OP_ACTIVITY(reading, search->notices, .what = "Reading the symbols of",
		    .subject = image->info.path);
	symbols->is_loaded = true;
	symbols->search = search;
	symbols->image = image;
	symbols->is_kernel = op_image_is_kernel(kind) || op_image_is_interrupt(&image->info);
	symbols->has_file_offsets = (kind == OP_IMAGE_FILE || kind == OP_IMAGE_VDSO) &&
				    image->origin != OP_FROM_ORIGINALS_JIT;
	symbols->text_start = kind == OP_IMAGE_ANONYMOUS ? image->info.start : 0;
	if (op_image_is_original(image) && kind != OP_IMAGE_ANONYMOUS)
		return load_original(symbols, profile, index);
	if (kind == OP_IMAGE_BPF || op_image_is_interrupt(&image->info) ||
	    op_image_is_wait(&image->info) || image->origin == OP_FROM_FOLDED) {
		OP_TRY_ALLOC(op_symbols_push(
			&symbols->symbols,
			(struct op_symbol){ .end = UINT64_MAX, .name = image->info.path }));
	} else if (image->jit_function) {
		OP_TRY(load_jit_function(symbols, image->jit_function));
	} else if (kind == OP_IMAGE_MODULE) {
		OP_TRY(load_module(symbols, search, image));
	} else if (kind == OP_IMAGE_KERNEL) {
		OP_TRY(load_kernel(symbols, search, image));
	} else if (kind == OP_IMAGE_FILE || kind == OP_IMAGE_VDSO) {
		OP_TRY(load_program(symbols));
		symbols->gap = !symbols->files.code  ? OP_GAP_NO_FILE :
			       kind == OP_IMAGE_VDSO ? OP_GAP_VDSO :
						       OP_GAP_NO_SYMBOL;
		return NULL;
	} else {
		symbols->gap = image->info.fault == OP_FAULT_UNMAPPED ?
				       OP_GAP_UNMAPPED :
				       gap_of_generated(image->jit_code);
	}
	op_symbols_finish(&symbols->symbols);
	return NULL;
}
