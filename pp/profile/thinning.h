// Bounds the memory that distinct stacks take, which over a long history grow without end.
#pragma once

#include "pp/profile/grouper.h"

/**
 * Between two segments: if there are more stacks than the query allows, join rare ones that differ
 * only in their callers. One of them stands for all, drawn in proportion to its count. So every
 * address keeps its exact count, every stack is a real one, and callers' counts are unbiased.
 */
struct op_error *op_thin_stacks(struct op_grouper *grouper);
