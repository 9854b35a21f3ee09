// Puts a file's records in the order of time. perf copies one ring after another, and marks the end
// of each such round. No record is older than the newest of two rounds before.
#pragma once

#include "daemon/source/perf_data/stream.h"
#include "libutil/vector.h"

struct op_perf_held {
	uint64_t time, serial;
	struct op_perf_raw raw; // Its bytes are its own.
};
OP_DEFINE_VECTOR(op_perf_held_vector, struct op_perf_held)

/** A zeroed one is empty. */
struct op_perf_order {
	struct op_perf_held_vector held;
	size_t taken, due; // The first `due` are sorted, and nothing older will come.
	size_t bytes;
	uint64_t serial, newest, newest_of_last_round;
};

/** Call these three only while nothing is due. */
OP_MUST_CHECK bool op_perf_order_add(struct op_perf_order *order, const struct op_perf_raw *raw,
				     uint64_t time);
void op_perf_order_end_round(struct op_perf_order *order);
void op_perf_order_end(struct op_perf_order *order);

/** The next record that is due, which lasts until the next call; or NULL. */
const struct op_perf_held *op_perf_order_next(struct op_perf_order *order);
void op_perf_order_release(struct op_perf_order *order);
