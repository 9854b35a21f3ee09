// The source that plays a perf.data file back.
#pragma once

#include "daemon/source/source.h"
#include "libutil/progress.h"

/** `fd` is a regular file, which must outlive the source. `name` is for notices. */
struct op_error *op_perf_data_open(int fd, const char *name, const struct op_settings *settings,
				   const struct op_notices *notices, struct op_source **ret);
/** Set how far a source from op_perf_data_open() has come. */
void op_perf_data_tell_progress(struct op_source *source, struct op_activity *activity);
