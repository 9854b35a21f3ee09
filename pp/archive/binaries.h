// Puts whatever names the samples in an archive, each file where pp/symbols/search.c looks for it.
// It takes only what a report would use, and so never another build.
#pragma once

#include "pp/archive/output.h"
#include "pp/symbols/search.h"

/** For the images on the stacks that end at the nodes set in `needed`, which it adds to. */
struct op_error *op_archive_binaries(struct op_archive *archive, const struct op_search *search,
				     const struct op_profile *profile, struct op_u32s *needed);
