// Where the running kernel lies, and the records that tell a sink of it and of its modules.
#pragma once

#include "daemon/source/kallsyms.h"
#include "libop/settings.h"
#include "libutil/notice.h"

/** A zeroed one knows nothing, which is right where the kernel is not sampled. */
struct op_live_kernel {
	struct op_kernel_layout layout;
	bool has_symbols;
	struct op_build_id build_id;
	char boot_id[40];
	struct op_bpf_functions bpf;
	struct op_buffer symbols; // Until they are kept.
};

/** A module's code, or its init code. */
struct op_module_code {
	const char *name;
	struct op_address_range range;
	bool is_init;
	struct op_build_id build_id;
	const char *symbols; // May be NULL.
	uint64_t cookie;
};

/** Says if kernel samples will have no names, or not those of the settings' vmlinux. */
struct op_error *op_live_kernel_open(struct op_live_kernel *kernel,
				     const struct op_settings *settings,
				     const struct op_recording *recording,
				     const struct op_notices *notices);
void op_live_kernel_release(struct op_live_kernel *kernel);
struct op_build_id op_live_kernel_build_id(void);
/** From a file of raw notes in sysfs. */
struct op_build_id op_live_build_id(const char *notes_path);

/** This makes the sink forget all modules and BPF functions. */
struct op_error *op_give_kernel(struct op_live_kernel *kernel, struct op_sink *sink);
struct op_error *op_give_module(const struct op_live_kernel *kernel,
				const struct op_module_code *code, struct op_sink *sink);
