// Names the PLT stubs that BFD does not, each as its target with "@plt".
#pragma once

#include "pp/symbols/binary.h"

/** `symbols` are those of `code`, and finished before and after. `names` keeps the new names. */
struct op_error *op_name_stubs(const struct op_binary *code, struct op_symbols *symbols,
			       struct op_strings *names);
