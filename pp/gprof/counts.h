// The samples and calls within one binary, by link-time address.
#pragma once

#include "pp/gprof/target.h"

/** An address that was sampled, or that is one end of a call. */
struct op_gprof_site {
	uint64_t address;     // For a caller, the return address, unless that is past its function.
	uint64_t bin_address; // The byte before, if gprof would give this one to the next function.
	uint32_t function;
	uint64_t start;	  // Of that function.
	bool is_in_file;  // Otherwise it has no address.
	uint64_t samples; // In the histogram.
	// How often its function was called from this binary, and from elsewhere.
	uint64_t inner_calls, outer_calls;
};
OP_DEFINE_VECTOR(op_gprof_sites, struct op_gprof_site)

/** A zeroed one is empty. */
struct op_gprof_counts {
	struct op_gprof_sites sites;
	struct op_id_map by_place; // A site, plus one.
	struct op_u64_map calls;   // By the caller's site, packed with the callee's.
	uint64_t total;		   // All of the binary's samples.
	uint64_t unplaced;	   // Those at no address of the file.
};

/** Functions with less than `threshold` percent keep only their calls. */
struct op_error *op_gprof_count(const struct op_gprof_target *target, double threshold,
				struct op_gprof_counts *counts);
void op_gprof_counts_release(struct op_gprof_counts *counts);
