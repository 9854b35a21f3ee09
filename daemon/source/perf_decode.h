// Turns perf_event's records into ours. It knows the layouts that perf_attr.c asks for.
#pragma once

#include <limits.h>
#include <linux/perf_event.h>

#include "daemon/source/record.h"

struct op_perf_decoder {
	uint32_t chain_limit;	  // The most addresses that the kernel puts in a chain.
	uint64_t wall_offset;	  // From monotonic time to the wall clock.
	char name[PATH_MAX + 16]; // Backs the last mapping's path.
};

uint64_t op_perf_record_time(struct op_cursor in);
/** The id of the event that gave a sample; 0 for any other record. */
uint64_t op_perf_sample_id(struct op_cursor in);

/** False for a sample that is cut short. Leaves its event, weight and CPU to the caller. */
bool op_perf_decode_sample(const struct op_perf_decoder *decoder, struct op_cursor in,
			   uint64_t sample_type, struct op_record *ret);
/** False for a record of no interest. A full ring comes as OP_LOST_IN_RING, whatever it held. */
bool op_perf_decode_other(struct op_perf_decoder *decoder, struct op_cursor in,
			  struct op_record *ret);
