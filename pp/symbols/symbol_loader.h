// Reads an image's symbols, from its files or from what the session kept of the kernel's.
#pragma once

#include "pp/symbols/image_symbols.h"

/** The profile and the search must outlive the symbols. What is missing costs a warning. */
struct op_error *op_image_symbols_load(struct op_image_symbols *symbols,
				       const struct op_search *search,
				       const struct op_profile *profile, uint32_t index);
