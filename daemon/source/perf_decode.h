// Turns perf_event's records into ours. They may come from a ring or from a file.
#pragma once

#include <limits.h>
#include <linux/perf_event.h>

#include "daemon/source/record.h"

#define OP_PERF_KERNEL_NAME "[kernel.kallsyms]"

struct op_perf_decoder {
	uint32_t chain_limit;	  // The most addresses that the kernel puts in a chain.
	uint64_t wall_offset;	  // From monotonic time to the wall clock.
	char name[PATH_MAX + 16]; // Backs the last mapping's path.
};

/** What decides the fields of an event's samples. The names are those of perf_event_attr. */
struct op_perf_layout {
	uint64_t sample_type, read_format, branch_sample_type;
	uint64_t sample_regs_user, sample_regs_intr;
	const struct op_arch *machine; // NULL if we cannot unwind its code.
};

/** The counters that came with a sample, for op_perf_next_counter(). */
struct op_perf_counters {
	struct op_cursor values;
	uint64_t read_format, left;
};

struct perf_event_header op_perf_record_header(struct op_cursor in);

// These three know only the layouts that perf_attr.c asks for.
struct op_perf_layout op_perf_live_layout(uint64_t sample_type);
uint64_t op_perf_record_time(struct op_cursor in);
/** The id of the event that gave a sample; 0 for any other record. */
uint64_t op_perf_sample_id(struct op_cursor in);

/**
 * False for a sample that is cut short. Leaves its event to the caller, and its weight and CPU
 * unless it has them. `counters` may be NULL.
 */
bool op_perf_decode_sample(const struct op_perf_decoder *decoder, struct op_cursor in,
			   const struct op_perf_layout *layout, struct op_record *ret,
			   struct op_perf_counters *counters);
bool op_perf_next_counter(struct op_perf_counters *counters, uint64_t *id, uint64_t *value);
/** False for a record of no interest. A full ring comes as OP_LOST_IN_RING, whatever it held. */
bool op_perf_decode_other(struct op_perf_decoder *decoder, struct op_cursor in, uint64_t time,
			  struct op_record *ret);
/** Whether a sample, once its kernel stack is examined, is only to be counted, and as what. */
bool op_perf_is_left_out(const struct op_record *record, enum op_tally *cause);
