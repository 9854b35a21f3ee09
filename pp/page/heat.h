// Which functions are hot enough to have their code in the page.
#pragma once

#include "pp/page/side.h"

/** A frame of the side's set, in a hot function. */
struct op_hot_frame {
	uint32_t frame;
	uint64_t heat;
};
OP_DEFINE_VECTOR(op_hot_frames, struct op_hot_frame)

/** It has one entry for each of the page's listings. A zeroed one is empty. */
struct op_heat {
	struct op_u32s functions; // Of the set.
	struct op_u32s starts;	  // In `frames`, and then their end.
	struct op_hot_frames frames;
};

/** Adds an empty listing for each, the hottest first. */
struct op_error *op_find_heat(struct op_heat *heat, struct op_page *page,
			      const struct op_page_side *side);
void op_heat_release(struct op_heat *heat);
