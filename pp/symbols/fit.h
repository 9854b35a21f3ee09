// Tells a binary whose mtime was lost in copying from one that was rebuilt.
#pragma once

#include "pp/symbols/image_symbols.h"

/**
 * Whether the image has several sampled addresses, and each starts an instruction in the file.
 * That tells only where instructions differ in length, so it is false but for x86.
 */
struct op_error *op_samples_fit(struct op_image_symbols *symbols, const struct op_profile *profile,
				uint32_t image, bool *ret);
