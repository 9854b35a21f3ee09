// Big-endian POWER names a function's descriptor in .opd, and not its code.
#pragma once

#include "pp/symbols/binary.h"

/**
 * Add the functions that the full symbol table of `named` has there. It is `code` or its debug
 * file, and has been read. Adds nothing on other machines.
 */
struct op_error *op_add_described_functions(const struct op_binary *code,
					    const struct op_binary *named,
					    struct op_symbols *symbols);
