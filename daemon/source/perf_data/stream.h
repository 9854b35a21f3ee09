// The records in a part of a perf.data file, one at a time, inflated where perf compressed them.
#pragma once

#include <linux/perf_event.h>
#include <zstd.h>

#include "libutil/buffer.h"
#include "libutil/error.h"

/** The records that perf itself adds, and those of kernels newer than our headers. */
enum op_perf_data_record {
	OP_PERF_DEFERRED_CHAIN = 22,
	OP_PERF_FIRST_OWN = 64,
	OP_PERF_ATTR = 64,
	OP_PERF_TRACING_DATA = 66,
	OP_PERF_BUILD_ID = 67,
	OP_PERF_END_OF_ROUND = 68,
	OP_PERF_AUX_TRACE = 71,
	OP_PERF_FEATURE = 80,
	OP_PERF_COMPRESSED = 81,
	OP_PERF_COMPRESSED_ALIGNED = 83,
	OP_PERF_TYPE_LIMIT = 256, // Anything from here on is taken for damage.
};

struct op_perf_raw {
	struct perf_event_header header;
	struct op_cursor bytes; // With the header.
};

static inline struct op_cursor op_perf_body(const struct op_perf_raw *raw)
{
	struct op_cursor body = raw->bytes;
	op_cursor_take(&body, sizeof(raw->header));
	return body;
}

struct op_perf_window {
	struct op_buffer bytes;
	size_t used;
};

/** Zero it, and set the first three fields. */
struct op_perf_stream {
	int fd;		  // Borrowed.
	uint64_t at, end; // `at` is the offset of the next record in the file.
	bool is_broken;	  // It ended at something that is no whole record.

	struct op_perf_window file, inflated;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	uint64_t inflated_bytes;
	bool may_inflate, has_cut_record;
};

/** *ret lasts until the next call. Its size is 0 at the end. */
struct op_error *op_perf_stream_next(struct op_perf_stream *stream, struct op_perf_raw *ret);
void op_perf_stream_release(struct op_perf_stream *stream);
