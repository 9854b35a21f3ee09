// The source of one listing: its function's own text, and what was inlined from elsewhere.
#pragma once

#include "pp/annotate/sources.h"
#include "pp/page/page.h"

/** A line that some of the function's code comes from. */
struct op_wanted_line {
	struct op_source_line at;
	bool has_samples;
	uint32_t found; // By op_page_add_lines(): its index in the listing; optional.
};
OP_DEFINE_VECTOR(op_wanted_lines, struct op_wanted_line)

/** `start` is where the function is declared, if that is known. */
struct op_error *op_page_add_lines(struct op_page *page, struct op_page_listing *listing,
				   struct op_sources *sources, struct op_source_line start,
				   uint64_t build_time, struct op_wanted_lines *wanted);
