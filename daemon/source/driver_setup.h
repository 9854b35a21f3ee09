// Between a recording and the control files of oprofilefs.
#pragma once

#include "libdb/model.h"
#include "libop/events/encoding.h"
#include "libop/settings.h"
#include "libutil/notice.h"

struct op_driver_setup {
	uint64_t buffer_size, buffer_watershed, cpu_buffer_size; // 0 for the default.
	bool adopts_run; // The driver was sampling already, with no reader.
	bool off_cpu;
	uint32_t stack_bytes; // For samples or for waits; 0 if neither has stacks.
	uint8_t event_of_counter[OP_MAX_EVENTS];
	struct op_encoding encodings[OP_MAX_EVENTS]; // For every CPU.
};

/**
 * Fill in the recording's events. For a run that is under way, its depth and stack copy too,
 * and whether it records waits.
 * The error is EXDEV if they differ between kinds of core, which only perf_event can serve.
 */
struct op_error *op_driver_plan(const struct op_settings *settings, struct op_recording *recording,
				const struct op_notices *notices, struct op_driver_setup *ret);
/** Fill in the events, depth and stack copy of the run that began with the boot. */
struct op_error *op_driver_describe_boot(struct op_recording *recording);
/** Write the control files, and turn sampling on. */
struct op_error *op_driver_begin(const struct op_driver_setup *setup,
				 const struct op_recording *recording);
