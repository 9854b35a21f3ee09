// Why an address has no name.
#pragma once

#include "libdb/causes.h"

enum op_gap {
	OP_NAMED,
	OP_GAP_NO_SYMBOL,
	OP_GAP_NO_FILE,
	OP_GAP_GENERATED,
	OP_GAP_JVM,
	OP_GAP_V8,
	OP_GAP_DOTNET,
	OP_GAP_ERLANG,
	OP_GAP_VDSO,
	OP_GAP_UNMAPPED,
	OP_GAP_NO_KERNEL_SYMBOLS,
	OP_GAP_NO_MODULE_SYMBOLS,
	OP_GAP_OUTSIDE_KERNEL,
	OP_GAPS,
};

struct op_cause op_cause_of_gap(enum op_gap gap);
