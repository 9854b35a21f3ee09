// Turns the driver's stream, which kernel/stream.h defines, into our records.
#pragma once

#include "daemon/source/live_kernel.h"
#include "daemon/source/task_watch.h"
#include "kernel/stream.h"

/** Zero it, and set the first three members. */
struct op_driver_stream {
	struct op_live_kernel *kernel;
	const uint8_t *event_of_counter;
	size_t event_count;

	struct op_task_watch tasks;
	uint64_t passes; // How many have ended.
	uint64_t tallies[OP_TALLIES];
	struct op_event_time times[OP_MAX_EVENTS];
};

void op_driver_stream_release(struct op_driver_stream *stream);
/** Pass on the whole records that are left at the cursor. */
struct op_error *op_driver_stream_play(struct op_driver_stream *stream, struct op_cursor *in,
				       struct op_sink *sink);
/** Pass on the whole records in `bytes`, and leave there the start of any other. */
struct op_error *op_driver_stream_feed(struct op_driver_stream *stream, struct op_buffer *bytes,
				       struct op_sink *sink);
