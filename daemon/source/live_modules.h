// The modules that are loaded now, from /proc and sysfs.
#pragma once

#include "daemon/source/live_kernel.h"

struct op_module {
	char name[64];
	struct op_address_range range; // It may reach beyond the code.
	struct op_address_range init;  // Empty once its init function has returned.
	uint64_t instance;	       // Differs for each load.
	struct op_build_id build_id;
};
OP_DEFINE_VECTOR(op_modules, struct op_module)

/** Gives none where addresses are hidden. `unchanged` saves work: none of it was loaded anew. */
struct op_error *op_live_modules(struct op_modules *modules, const struct op_modules *unchanged);
struct op_error *op_give_modules(const struct op_live_kernel *kernel,
				 const struct op_modules *modules, struct op_sink *sink);

/** As op_kallsyms_extract(), but it fails for a module that was not there throughout. */
struct op_error *op_live_read_symbols(const struct op_mapping *mapping, struct op_buffer *out);
/** The file that modprobe would load for it, with O_PATH; or -1. It may be of another build. */
int op_live_module_file(const char *name);
