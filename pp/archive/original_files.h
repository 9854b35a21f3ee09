// Puts the selected files of the original OProfile's sessions in an archive, as they are.
#pragma once

#include "pp/archive/output.h"
#include "pp/profile/profile.h"

/** As op_archive_segments(). It spoils the profile's counts. */
struct op_error *op_archive_originals(struct op_archive *archive,
				      const struct op_sessions *sessions,
				      struct op_profile *profile, struct op_u32s *needed);
