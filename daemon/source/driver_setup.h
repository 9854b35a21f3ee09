// Between a recording and the control files of oprofilefs.
#pragma once

#include "libdb/model.h"
#include "libop/settings.h"

struct op_driver_setup {
	uint64_t buffer_size, buffer_watershed, cpu_buffer_size; // 0 for the default.
	bool adopts_run; // The driver was sampling already, with no reader.
	uint8_t event_of_counter[OP_MAX_EVENTS];
};

/** Fill in the recording's events. For a run that is under way, its depth and stack copy too. */
struct op_error *op_driver_plan(const struct op_settings *settings, struct op_recording *recording,
				struct op_driver_setup *ret);
/** Write the control files, and turn sampling on. */
struct op_error *op_driver_begin(const struct op_driver_setup *setup,
				 const struct op_recording *recording);
