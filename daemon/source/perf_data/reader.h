// Decodes a file's records, each by the layout of the event that it belongs to.
#pragma once

#include "daemon/source/perf_data/header.h"
#include "daemon/source/perf_decode.h"

struct op_perf_reader {
	const struct op_perf_header *header;
	struct op_perf_decoder decoder;
	struct op_u64_map counter_values; // The last of each counter that samples bring along.
};

/** A sample's `event` is its attribute's index. One that cannot be read comes as a tally. */
struct op_error *op_perf_reader_pass(struct op_perf_reader *reader, const struct op_perf_raw *raw,
				     struct op_sink *sink);
/** 0 for a record that perf made up, and for all where it took no timestamps. */
uint64_t op_perf_reader_time(const struct op_perf_reader *reader, const struct op_perf_raw *raw);
void op_perf_reader_release(struct op_perf_reader *reader);

/** NULL if we cannot unwind the code of the file's machine. */
const struct op_arch *op_perf_machine_of(const struct op_perf_header *header);
/** Whether the event's samples bring enough to unwind them. */
bool op_perf_copies_stack(const struct perf_event_attr *attr);
