// The variables and GOT slots of a linked file, which its instructions refer to by address.
#pragma once

#include "pp/symbols/search.h"

/** A zeroed one is empty. It borrows from the files. */
struct op_data_symbols {
	struct op_symbols symbols;
	struct op_strings names;
};

struct op_error *op_data_symbols_read(struct op_data_symbols *data,
				      const struct op_found_files *files);
void op_data_symbols_release(struct op_data_symbols *data);
