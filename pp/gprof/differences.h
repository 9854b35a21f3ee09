// Where gprof, which finds names by rules of its own, will not agree with opreport.
#pragma once

#include "pp/gprof/counts.h"

/** Also says which file to give gprof, if that is not the one at the profiled path. */
struct op_error *op_tell_gprof_differences(const struct op_gprof_target *target,
					   const struct op_gprof_counts *counts,
					   const struct op_notices *notices);
