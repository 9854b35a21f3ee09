// Describes a file's recording as one of ours.
#pragma once

#include "daemon/source/perf_data/survey.h"

#define OP_PERF_DATA_SOURCE "perf.data"
#define OP_PERF_NO_EVENT UINT32_MAX

/**
 * `event_of_attr` gets each attribute's index in the recording's events. One with no sample, such
 * as perf's dummy, is left out, and gets OP_PERF_NO_EVENT.
 */
struct op_error *op_perf_describe(const struct op_perf_header *header,
				  const struct op_perf_survey *survey,
				  const struct op_notices *notices, struct op_recording *recording,
				  struct op_u32s *event_of_attr);
