// One sample file of the original OProfile: versions 0x11 to 0x13, from any machine.
#pragma once

#include "libutil/error.h"
#include "libutil/notice.h"
#include "libutil/vector.h"

#define OP_ORIGINAL_MAGIC "DAE\n"
#define OP_ORIGINAL_OLDEST 0x11
#define OP_ORIGINAL_NEWEST 0x13 // That of OProfile 1.x, which numbers CPU types anew.

struct op_original_header {
	uint32_t version, cpu_type, event_code, unit_mask, count;
	bool is_kernel, callee_is_kernel; // In a file of arcs, the first is the caller's.
	double mhz;			  // 0 if unknown.
	uint64_t mtime;			  // Of the image, in seconds; 0 if it had no file.
	uint64_t anon_start, callee_anon_start;
};

/** The key is a position in the image, or an arc: the caller's above the callee's. */
struct op_original_count {
	uint64_t key;
	uint32_t count;
};
OP_DEFINE_VECTOR(op_original_counts, struct op_original_count)

/** A zeroed one is empty. */
struct op_original_file {
	struct op_original_header header;
	struct op_original_counts counts; // In order of arrival. A key may come twice.
	uint32_t missing_counts;	  // Those that are damaged, or lay past the end.
	bool has_wrong_size;
	uint64_t written_at; // The file's own mtime, in seconds.
};

/** The error's code is EBADMSG if none of it is sound, and EPROTONOSUPPORT for other versions. */
struct op_error *op_original_file_read(struct op_original_file *file, const char *path);
/** Warn if the file, which was read from `path`, is cut short or damaged. */
void op_original_file_warn(const struct op_original_file *file, const char *path,
			   const struct op_notices *notices);
void op_original_file_release(struct op_original_file *file);
