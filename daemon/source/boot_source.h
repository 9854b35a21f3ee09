// Plays back the run that the driver began as the machine booted.
#pragma once

#include "daemon/source/source.h"

/** Ends that run, and takes it out of the driver. *ret stays NULL if there is none. */
struct op_error *op_boot_source_open(const struct op_settings *settings,
				     const struct op_notices *notices, struct op_source **ret);
