// A first pass over a file's records, for what has to be known before its first sample is stored.
#pragma once

#include "daemon/source/perf_data/header.h"
#include "daemon/source/record.h"
#include "libutil/notice.h"

/** The files that one path has led to. */
struct op_perf_path_use {
	uint64_t inode, generation;
	bool has_changed;
};
OP_DEFINE_MAP(op_perf_path_uses, uint64_t, struct op_perf_path_use, op_hash_u64, op_equal_u64)

/** The samples of one event. */
struct op_perf_total {
	uint64_t count, weight, longest_period;
};
OP_DEFINE_VECTOR(op_perf_totals, struct op_perf_total)

struct op_perf_survey {
	struct op_perf_totals totals; // By attribute.
	uint64_t first_time, last_time;
	uint64_t lost_in_ring, lost_in_all; // By the kernel's records, and by perf's final count.
	bool has_kernel_samples, is_system_wide;
	bool lacks_records;	       // The file is cut, damaged or unfinished.
	struct op_id_map running_pids; // Those that perf described from /proc, with mappings.
	struct op_perf_path_uses paths;

	// The kernel as perf saw it.
	char kernel_symbol[64];
	uint64_t kernel_symbol_address;
	struct op_build_id kernel_build_id;
};

/** Fill a zeroed survey, and complete the header. Tells of damage, and of what is not read. */
struct op_error *op_perf_survey_take(struct op_perf_survey *survey, struct op_perf_header *header,
				     int fd, const char *name, const struct op_notices *notices);
void op_perf_survey_release(struct op_perf_survey *survey);

/** Whether more than one file was mapped under this path. */
bool op_perf_survey_path_changed(const struct op_perf_survey *survey, const char *path);
/** Whether it is perf's count at the end, which includes the losses that the kernel announced. */
bool op_perf_is_final_loss(const struct op_record *record);
