// The source that plays a perf.data file back.
#pragma once

#include "daemon/source/source.h"

/** `fd` is a regular file, which must outlive the source. `name` is for notices. */
struct op_error *op_perf_data_open(int fd, const char *name, const struct op_settings *settings,
				   const struct op_notices *notices, struct op_source **ret);
