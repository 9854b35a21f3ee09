// Records the boot that the driver has sampled, if it holds one.
#pragma once

#include "daemon/recorder.h"

/** Into segments of its own. After this the driver is free for another run. */
struct op_error *op_collect_boot(const struct op_recorder_options *options);
