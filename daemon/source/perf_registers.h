// perf_event's user registers, which each architecture numbers in its own way.
#pragma once

#include "daemon/unwind/snapshot.h"
#include "libutil/cursor.h"

const struct op_arch *op_perf_native_arch(void);
/** The registers to ask for on this machine. */
uint64_t op_perf_register_mask(void);
/** The link register alone, or none. */
uint64_t op_perf_link_register_mask(void);
/** Read them from a sample whose PERF_SAMPLE_REGS_ABI is `abi`, and set the architecture. */
void op_perf_read_registers(struct op_cursor *in, uint64_t abi, struct op_snapshot *snapshot);
/** The same for any registers of any `machine`, which is NULL if we cannot unwind its code. */
void op_perf_read_registers_of(struct op_cursor *in, const struct op_arch *machine, uint64_t mask,
			       uint64_t abi, struct op_snapshot *snapshot);
