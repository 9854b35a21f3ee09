// The executable mappings of a running process, from /proc.
#pragma once

#include "daemon/source/record.h"

/** Give them in the order of an exec. `tid` is a thread of the process that still lives. */
struct op_error *op_live_describe_mappings(uint32_t pid, uint32_t tid, struct op_sink *sink);
