// Where the running kernel and its modules lie.
#pragma once

#include "daemon/source/kallsyms.h"
#include "libop/settings.h"

struct op_module {
	char name[64];
	struct op_address_range range;
};
OP_DEFINE_VECTOR(op_modules, struct op_module)

struct op_live_kernel {
	struct op_kernel_layout layout;
	bool has_symbols;
	struct op_build_id build_id;
	char boot_id[40];
	struct op_modules modules;
	uint64_t checked_at; // 0 before the first look.
};

void op_live_kernel_init(struct op_live_kernel *kernel, const struct op_settings *settings,
			 const struct op_recording *recording);
void op_live_kernel_release(struct op_live_kernel *kernel);
struct op_build_id op_live_kernel_build_id(void);

/** Give the kernel's mappings, the first time and whenever modules have come or gone. */
struct op_error *op_live_kernel_refresh(struct op_live_kernel *kernel, uint64_t time,
					struct op_sink *sink);
/** Refresh if `address` may be in a new module. No record announces one. */
struct op_error *op_live_kernel_notice(struct op_live_kernel *kernel, uint64_t address,
				       uint64_t time, struct op_sink *sink);
/** Whether a stack passes through the handling of an interrupt. */
bool op_live_kernel_serves_interrupt(const struct op_live_kernel *kernel,
				     const struct op_chain *chain);
/** Whether the kernel gave up on its own stack, as it does in code that has no ORC data. */
bool op_live_kernel_chain_is_broken(const struct op_live_kernel *kernel,
				    const struct op_chain *chain);
