// perf_event does not announce code that mremap() moves, so a sample there is in no known mapping.
#pragma once

#include "daemon/process/process_table.h"
#include "daemon/source/source.h"

/** If that is so for this sample, ask the source what is at its address now. */
struct op_error *op_find_moved_code(struct op_process_table *processes, struct op_source *source,
				    const struct op_record *sample);
