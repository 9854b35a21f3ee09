// Records a source into an input's directory.
#pragma once

#include "daemon/source/source.h"
#include "tests/fuzz/fuzz.h"

/** Takes `source`, whose `ops` must be these. It changes them, so that they find no file. */
void fuzz_record(const struct fuzz_input *input, struct op_source *source,
		 struct op_source_ops *ops);
