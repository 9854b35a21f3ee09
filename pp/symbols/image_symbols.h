// The names and lines of one image, from whichever files have them.
#pragma once

#include "pp/symbols/module_layout.h"
#include "pp/symbols/search.h"

/** Why an address has no name. */
enum op_gap {
	OP_NAMED,
	OP_GAP_NO_SYMBOL,
	OP_GAP_NO_FILE,
	OP_GAP_GENERATED,
	OP_GAP_VDSO,
	OP_GAP_UNMAPPED,
	OP_GAP_NO_KERNEL_SYMBOLS,
	OP_GAP_NO_MODULE_SYMBOLS,
	OP_GAP_OUTSIDE_KERNEL,
	OP_GAPS,
};

struct op_cause op_cause_of_gap(enum op_gap gap);

/** A zeroed one is not loaded yet. */
struct op_image_symbols {
	bool is_loaded;
	enum op_gap gap; // For any address that has no symbol.
	struct op_symbols symbols;
	struct op_found_files files;
	bool is_kernel;
	uint64_t text_start; // Of the kernel, in the addresses of its symbols.
	struct op_buffer kept_symbols;

	// A module's file may have to be inflated, so it is looked for only when it is needed.
	const struct op_search *search;
	const struct op_profile_image *module; // NULL for any other image.
	bool has_sought_file;
	struct op_module_layout layout;
};

struct op_error *op_image_symbols_load(struct op_image_symbols *symbols,
				       const struct op_search *search,
				       const struct op_profile_image *image);
void op_image_symbols_release(struct op_image_symbols *symbols);

/** NULL if the frame has no symbol. */
const struct op_symbol *op_image_symbols_find(const struct op_image_symbols *symbols,
					      struct op_frame frame);
/** For a symbol's address. *file is NULL if unknown, and lasts until the next call. */
struct op_error *op_image_symbols_line(struct op_image_symbols *symbols, uint64_t address,
				       const char **file, unsigned int *line);
