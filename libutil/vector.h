// A typed, growable array. A zeroed one is empty.
#pragma once

#include <string.h>

#include "libutil/auto.h"

#define OP_DEFINE_VECTOR(name, type)                                                              \
	struct name {                                                                             \
		__typeof__(type) *items;                                                          \
		size_t count, capacity;                                                           \
	};                                                                                        \
	static inline OP_UNUSED void name##_release(struct name *vector)                          \
	{                                                                                         \
		free(vector->items);                                                              \
		*vector = (struct name){ 0 };                                                     \
	}                                                                                         \
	static inline OP_UNUSED OP_MUST_CHECK bool name##_reserve(struct name *vector,            \
								  size_t count)                   \
	{                                                                                         \
		if (count <= vector->capacity && vector->items)                                   \
			return true;                                                              \
		size_t capacity = OP_MAX(count, vector->capacity * 2 + 4);                        \
		void *items = reallocarray(vector->items, capacity, sizeof(type));                \
		if (!items)                                                                       \
			return false;                                                             \
		vector->items = items;                                                            \
		vector->capacity = capacity;                                                      \
		return true;                                                                      \
	}                                                                                         \
	/* Make it at least `count` long; new items are zeroed. */                                \
	static inline OP_UNUSED OP_MUST_CHECK bool name##_extend(struct name *vector,             \
								 size_t count)                    \
	{                                                                                         \
		if (!name##_reserve(vector, count))                                               \
			return false;                                                             \
		if (count <= vector->count)                                                       \
			return true;                                                              \
		memset(vector->items + vector->count, 0, (count - vector->count) * sizeof(type)); \
		vector->count = count;                                                            \
		return true;                                                                      \
	}                                                                                         \
	static inline OP_UNUSED OP_MUST_CHECK bool name##_push(struct name *vector,               \
							       __typeof__(type) item)             \
	{                                                                                         \
		if (!name##_reserve(vector, vector->count + 1))                                   \
			return false;                                                             \
		vector->items[vector->count++] = item;                                            \
		return true;                                                                      \
	}                                                                                         \
	static inline OP_UNUSED void name##_sort(struct name *vector,                             \
						 int (*compare)(const void *, const void *))      \
	{                                                                                         \
		if (vector->count > 1)                                                            \
			qsort(vector->items, vector->count, sizeof(type), compare);               \
	}

/** `item` points at each element in turn. The vector must not grow meanwhile. */
#define OP_VECTOR_FOR_EACH(item, vector)                           \
	for (__typeof__(*(vector)->items) *item = (vector)->items; \
	     item && item < (vector)->items + (vector)->count; item++)

/** Sort a vector by a `compare` that is given `context` too. */
#define OP_SORT_WITH(vector, compare, context)                                              \
	do {                                                                                \
		if ((vector)->count > 1)                                                    \
			qsort_r((vector)->items, (vector)->count, sizeof(*(vector)->items), \
				compare, (void *)(context));                                \
	} while (0)

OP_DEFINE_VECTOR(op_u32s, uint32_t)
OP_DEFINE_VECTOR(op_u64s, uint64_t)

static inline int op_compare_u64s(const void *left, const void *right)
{
	return OP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
