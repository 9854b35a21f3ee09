// Names, lines and inlined functions from a Go program's .gopclntab.
#pragma once

#include "libop/go_module.h"
#include "pp/symbols/debug_data.h"

struct op_error *op_go_add_symbols(const struct op_go_module *module, struct op_symbols *symbols);
struct op_source_line op_go_line(const struct op_go_module *module, uint64_t address);
/** As op_debug_scopes(). */
struct op_error *op_go_scopes(const struct op_go_module *module, uint64_t address,
			      struct op_scopes *scopes);
