// What only imported sessions hold.
#pragma once

#include "libdb/model.h"

// Reasons for a cut. Their numbers are stored.
#define OP_CUT_CHAIN_END ((enum op_cut)14)     // A frame-pointer chain gave no further caller.
#define OP_CUT_BEFORE_IMPORT ((enum op_cut)15) // Folded stacks do not say why.

// The bare name that stands for one or more callers that a frame-pointer chain leaves out.
#define OP_SKIPPED_IMAGE "[skipped]"

// A recording's source.
#define OP_PERF_DATA_SOURCE "perf.data"
#define OP_FOLDED_SOURCE "folded stacks"
