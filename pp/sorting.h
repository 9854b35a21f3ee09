// What the sort of a vector lacks: a context, and the order of plain numbers.
#pragma once

#include "libutil/compiler.h"
#include "libutil/vector.h"

/** Sort a vector by a `compare` that is given `context` too. */
#define OP_SORT_WITH(vector, compare, context)                                              \
	do {                                                                                \
		if ((vector)->count > 1)                                                    \
			qsort_r((vector)->items, (vector)->count, sizeof(*(vector)->items), \
				compare, (void *)(context));                                \
	} while (0)

static inline int op_compare_u64s(const void *left, const void *right)
{
	return OP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
