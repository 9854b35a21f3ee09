// Samples through the kernel's perf_event.
#pragma once

#include "daemon/source/source.h"

extern const struct op_source_ops op_perf_source_ops;
