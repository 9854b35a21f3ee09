// pprof's tables of code: mappings, functions and locations. Each is written as it first comes up.
#pragma once

#include "pp/format/pprof_stream.h"
#include "pp/profile/report.h"

OP_DEFINE_VECTOR(op_pprof_lines, OpPprof__Line)
OP_DEFINE_VECTOR(op_pprof_line_list, OpPprof__Line *)

/** Give it the first two. */
struct op_pprof_code {
	const struct op_report *report;
	struct op_pprof_stream *stream;
	struct op_id_map mappings;  // By build.
	struct op_id_map functions; // By function and file.
	struct op_u32s locations;   // By their innermost frame.
	uint32_t location_count;
	struct op_pprof_lines lines;
	struct op_pprof_line_list line_list;
};

void op_pprof_code_release(struct op_pprof_code *code);
/** The id of the build's mapping, or 0 when out of memory. pprof takes the first for the program.
 */
uint32_t op_pprof_mapping(struct op_pprof_code *code, const struct op_build *build);
/** Replace `ids` by the locations of the stack that ends at `node`, innermost first. */
OP_MUST_CHECK bool op_pprof_stack(struct op_pprof_code *code, uint32_t node, struct op_u64s *ids);
