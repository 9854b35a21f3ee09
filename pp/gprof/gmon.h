// What a gmon.out holds: counts in bins of addresses, and calls.
#pragma once

#include "pp/gprof/counts.h"

#define OP_GMON_BIN_LIMIT UINT16_MAX

struct op_gmon_bin {
	uint64_t address, samples;
	uint32_t function;
};
OP_DEFINE_VECTOR(op_gmon_bins, struct op_gmon_bin)

/** Some neighbouring bins. gprof adds up the records of one range, so it may have several. */
struct op_gmon_range {
	size_t first, count;
	uint64_t low, high;
	uint64_t records;
};
OP_DEFINE_VECTOR(op_gmon_ranges, struct op_gmon_range)

struct op_gmon_arc {
	uint64_t from, to, count;
};
OP_DEFINE_VECTOR(op_gmon_arcs, struct op_gmon_arc)

/** A zeroed one is empty. Each list is in the order of its addresses. */
struct op_gmon {
	bool is_big_endian;
	unsigned int address_bytes, bin_bytes;
	struct op_gmon_bins bins; // Only those with samples.
	struct op_gmon_ranges ranges;
	struct op_gmon_arcs arcs;
};

struct op_error *op_gmon_build(const struct op_gprof_target *target,
			       const struct op_gprof_counts *counts, struct op_gmon *gmon);
void op_gmon_release(struct op_gmon *gmon);
