// What a perf.data file says of itself: its events, its machine, and its binaries' build ids.
// A file has that around its records. What perf wrote to a pipe has it among them.
#pragma once

#include "daemon/source/perf_data/stream.h"
#include "libdb/model.h"
#include "libutil/map.h"
#include "libutil/text.h"

#define OP_PERF_MAGIC_SIZE 8

struct op_perf_attr {
	struct perf_event_attr attr;
	char name[OP_EVENT_NAME_SIZE]; // Empty if the file does not give it.
};
OP_DEFINE_VECTOR(op_perf_attrs, struct op_perf_attr)
// An id is empty where perf gave several for one path.
OP_DEFINE_MAP(op_build_id_map, const char *, struct op_build_id, op_hash_string, op_equal_string)

struct op_perf_header {
	uint64_t data_start, data_end;
	uint64_t modified_at;
	bool is_pipe;
	bool is_unfinished; // perf was killed before it could complete the file.
	bool is_incomplete; // What should follow the records is missing or damaged.
	bool is_threaded;

	struct op_perf_attrs attrs;
	struct op_id_map attr_of_id;
	struct op_build_id_map build_ids;
	struct op_strings paths;
	struct op_host host;
	uint64_t wall_offset; // From the records' clock to the wall clock; 0 if unknown.
};

/** Whether a file that starts so is a perf.data of any version or byte order. */
bool op_is_perf_data(const char start[OP_PERF_MAGIC_SIZE]);
/** Fill a zeroed header from a regular file. */
struct op_error *op_perf_header_read(struct op_perf_header *header, int fd);
/** Learn from one of perf's own records. */
struct op_error *op_perf_header_take(struct op_perf_header *header, const struct op_perf_raw *raw);
void op_perf_header_release(struct op_perf_header *header);

/** Empty if the file does not settle it. */
struct op_build_id op_perf_header_build_id(const struct op_perf_header *header, const char *path);
