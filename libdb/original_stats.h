// The counts of lost samples that the original OProfile left in a session.
#pragma once

#include "libutil/notice.h"

/** Warn of throttling, and of losses above 0.01% of the `recorded` samples. */
void op_warn_of_original_losses(const char *session, uint64_t recorded,
				const struct op_notices *notices);
