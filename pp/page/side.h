// The steps that make a page from one profile or two, in their order.
#pragma once

#include "pp/page/page.h"
#include "pp/profile/views.h"

/** One profile, and what the page calls each of its things. A zeroed one is empty. */
struct op_page_side {
	const struct op_view_input *input;
	struct op_sample_set set;
	struct op_u32s functions, frames; // By the set's.
	struct op_u32s owners;		  // Their functions.
	struct op_u32s contexts;	  // By sample. Optional: without one, it is left out.
};

/** The only profile; or of a comparison, the second and then the first. */
struct op_page_sides {
	struct op_page_side items[OP_SIDES];
	size_t count;
};

/** Events, threads, steps of time, and each sample's context. */
struct op_error *op_page_add_contexts(struct op_page *page, struct op_page_sides *sides);
/** Each function gets the frame of its own index, which stands for all its addresses. */
struct op_error *op_page_add_functions(struct op_page *page, struct op_page_sides *sides);
/** List the hot functions, and give them a frame for each instruction that is on a stack. */
struct op_error *op_page_add_code(struct op_page *page, struct op_page_side *side);
/** Nodes and samples. */
struct op_error *op_page_add_tree(struct op_page *page, const struct op_page_sides *sides);
