// Puts the selected samples of our own sessions in an archive.
#pragma once

#include "pp/archive/output.h"
#include "pp/profile/profile.h"

/**
 * The profile must have been loaded with callers, by OP_MATCH_ANY_FRAME. It gains the stacks that
 * were recorded since. Sets `needed` at the nodes of the stacks that it archives.
 */
struct op_error *op_archive_segments(struct op_archive *archive, const struct op_sessions *sessions,
				     struct op_profile *profile, struct op_u32s *needed);
