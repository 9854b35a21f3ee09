// The BPF programs that are loaded now.
#pragma once

#include "daemon/source/kallsyms.h"

/**
 * Replace `functions` by those that were loaded by `time`, on CLOCK_BOOTTIME, keeping the names
 * that it had. Only root gets any.
 */
struct op_error *op_live_bpf(struct op_bpf_functions *functions, uint64_t time);
struct op_error *op_give_bpf(const struct op_bpf_functions *functions, struct op_sink *sink);
