// Which image of one profile is which of another, whatever its directory, version or build.
#pragma once

#include "pp/profile/graph.h"

/** For each of the two graphs, a number for each build that it uses. Those that pair up share one.
 */
struct op_pairing {
	struct op_u32s numbers[2];
};

struct op_error *op_pair_images(struct op_pairing *pairing, const struct op_graph graphs[2]);
void op_pairing_release(struct op_pairing *pairing);
