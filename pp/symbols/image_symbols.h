// The names, lines and code of one image, from whichever files have them.
#pragma once

#include "pp/symbols/debug_data.h"
#include "pp/symbols/gap.h"
#include "pp/symbols/go_table.h"
#include "pp/symbols/module_layout.h"
#include "pp/symbols/search.h"

/**
 * A zeroed one is not loaded yet. An address here is a link-time one; for the kernel with no
 * vmlinux, and for a module, it is an offset as frames have them.
 */
struct op_image_symbols {
	bool is_loaded;
	enum op_gap gap; // For any address that has no symbol.
	struct op_symbols symbols;
	struct op_found_files files;
	bool is_kernel;
	bool has_file_offsets; // Otherwise its frames count from `text_start`.
	uint64_t text_start;
	struct op_buffer
		kept_symbols; // The text that the names point into, where no ELF file has them.

	const struct op_jit_function *jit; // In place of files; otherwise NULL.
	struct op_strings stub_names;

	const struct op_search *search;
	const struct op_profile_image *image;
	bool has_sought_debug_data, has_sought_go;
	struct op_debug_data *debug_data;
	struct op_go_module go;

	// A module's file may have to be inflated, so it is looked for only when it is needed.
	const struct op_profile_image *module; // NULL for any other image.
	bool has_sought_file;
	struct op_module_layout layout;
};

void op_image_symbols_release(struct op_image_symbols *symbols);
/** Find a module's files and layout, unless that is done. Does nothing for other images. */
struct op_error *op_image_symbols_seek_file(struct op_image_symbols *symbols);

/** Open `debug_data`, if there is any here or on a server, unless that is done. */
struct op_error *op_image_symbols_seek_debug_data(struct op_image_symbols *symbols);
/** The same for `go`. */
struct op_error *op_image_symbols_seek_go(struct op_image_symbols *symbols);
/** Warn that one of its files is damaged, unless that is known. Takes `err`, which may be NULL. */
struct op_error *op_image_symbols_blame(const struct op_image_symbols *symbols,
					struct op_binary *file, struct op_error *err);

/** Whether any of the look-ups so far had something to look in. */
static inline bool op_image_symbols_have_lines(const struct op_image_symbols *symbols)
{
	return symbols->debug_data || symbols->go.function_count ||
	       (symbols->jit && symbols->jit->lines.size);
}

/** Whether a warning has said what is wrong with its files. */
static inline bool op_image_symbols_was_blamed(const struct op_image_symbols *symbols)
{
	const struct op_found_files *files = &symbols->files;
	return files->code && (files->code->was_blamed || op_richest_file(files)->was_blamed);
}

/** An address within the frame's instruction. False if no code of the file is there. */
bool op_image_symbols_address(const struct op_image_symbols *symbols, struct op_frame frame,
			      uint64_t *ret);
/** NULL if the frame has no symbol. */
const struct op_symbol *op_image_symbols_find(const struct op_image_symbols *symbols,
					      struct op_frame frame);
/** As objdump has it: in a module, from the start of its section. */
uint64_t op_image_symbols_vma(const struct op_image_symbols *symbols, uint64_t address);

struct op_error *op_image_symbols_line(struct op_image_symbols *symbols, uint64_t address,
				       struct op_source_line *ret);
/** As op_debug_scopes(). */
struct op_error *op_image_symbols_scopes(struct op_image_symbols *symbols, uint64_t address,
					 struct op_scopes *scopes);
/** Append the bytes of code from `address` on, or nothing if no file has them all. */
struct op_error *op_image_symbols_bytes(struct op_image_symbols *symbols, uint64_t address,
					uint64_t size, struct op_buffer *out);
