// Reports on the session in an input's directory.
#pragma once

#include "tests/fuzz/fuzz.h"

#define FUZZ_REPORTS 18

/** The input's variant chooses the report. */
void fuzz_report(const struct fuzz_input *input);
