// The data among arm64's code, such as literal pools: a symbol $d starts it, and $x ends it.
#pragma once

#include "pp/symbols/binary.h"

struct bfd_section;

struct op_mapping_symbol {
	unsigned int section;
	uint64_t offset;
	bool is_data;
};
OP_DEFINE_VECTOR(op_inline_data, struct op_mapping_symbol)

/** From the symbols that op_binary_add_symbols() has read. False when out of memory. */
OP_MUST_CHECK bool op_inline_data_read(const struct op_binary *binary, struct op_inline_data *data);
bool op_inline_data_holds(const struct op_inline_data *data, const struct bfd_section *section,
			  uint64_t offset);
