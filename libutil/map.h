// A typed hash map with inline entries and linear probing. A zeroed one is empty.
// Inserting or removing moves entries, so a pointer to a value lasts only until the next change.
#pragma once

#include "libutil/auto.h"
#include "libutil/hash.h"

#define OP_DEFINE_MAP(name, key_type, value_type, hash, equal)                                   \
	struct name##_slot {                                                                     \
		__typeof__(key_type) key;                                                        \
		__typeof__(value_type) value;                                                    \
		bool used;                                                                       \
	};                                                                                       \
	struct name {                                                                            \
		struct name##_slot *slots;                                                       \
		size_t count, capacity; /* The capacity is 0 or a power of two. */               \
	};                                                                                       \
	static inline OP_UNUSED void name##_release(struct name *map)                            \
	{                                                                                        \
		free(map->slots);                                                                \
		*map = (struct name){ 0 };                                                       \
	}                                                                                        \
	static inline OP_UNUSED struct name##_slot *name##_probe(const struct name *map,         \
								 __typeof__(key_type) key)       \
	{                                                                                        \
		size_t mask = map->capacity - 1, at = hash(key) & mask;                          \
		while (map->slots[at].used && !equal(map->slots[at].key, key))                   \
			at = (at + 1) & mask;                                                    \
		return &map->slots[at];                                                          \
	}                                                                                        \
	static inline OP_UNUSED __typeof__(value_type) *name##_find(const struct name *map,      \
								    __typeof__(key_type) key)    \
	{                                                                                        \
		if (!map->capacity)                                                              \
			return NULL;                                                             \
		struct name##_slot *slot = name##_probe(map, key);                               \
		return slot->used ? &slot->value : NULL;                                         \
	}                                                                                        \
	/* A hint that `key` will soon be looked up. */                                          \
	static inline OP_UNUSED void name##_prefetch(const struct name *map,                     \
						     __typeof__(key_type) key)                   \
	{                                                                                        \
		if (map->capacity)                                                               \
			__builtin_prefetch(&map->slots[hash(key) & (map->capacity - 1)]);        \
	}                                                                                        \
	static OP_UNUSED bool name##_grow(struct name *map)                                      \
	{                                                                                        \
		struct name grown = { .count = map->count,                                       \
				      .capacity = map->capacity ? map->capacity * 2 : 16 };      \
		grown.slots = calloc(grown.capacity, sizeof(*grown.slots));                      \
		if (!grown.slots)                                                                \
			return false;                                                            \
		OP_MAP_FOR_EACH(slot, map)                                                       \
			*name##_probe(&grown, slot->key) = *slot;                                \
		free(map->slots);                                                                \
		*map = grown;                                                                    \
		return true;                                                                     \
	}                                                                                        \
	/* The value of `key`, zeroed if it is new. NULL when out of memory. */                  \
	static inline OP_UNUSED __typeof__(value_type) *name##_insert(struct name *map,          \
								      __typeof__(key_type) key)  \
	{                                                                                        \
		if (map->count * 4 >= map->capacity * 3 && !name##_grow(map))                    \
			return NULL;                                                             \
		struct name##_slot *slot = name##_probe(map, key);                               \
		if (!slot->used) {                                                               \
			*slot = (struct name##_slot){ .key = key, .used = true };                \
			map->count++;                                                            \
		}                                                                                \
		return &slot->value;                                                             \
	}                                                                                        \
	static inline OP_UNUSED OP_MUST_CHECK bool name##_put(                                   \
		struct name *map, __typeof__(key_type) key, __typeof__(value_type) value)        \
	{                                                                                        \
		__typeof__(value_type) *place = name##_insert(map, key);                         \
		if (place)                                                                       \
			*place = value;                                                          \
		return place;                                                                    \
	}                                                                                        \
	static inline OP_UNUSED void name##_remove(struct name *map, __typeof__(key_type) key)   \
	{                                                                                        \
		if (!name##_find(map, key))                                                      \
			return;                                                                  \
		size_t mask = map->capacity - 1, hole = name##_probe(map, key) - map->slots;     \
		/* Pull back each entry whose probe passes the hole: no tombstones. */           \
		for (size_t at = (hole + 1) & mask; map->slots[at].used; at = (at + 1) & mask) { \
			if (((at - hash(map->slots[at].key)) & mask) >= ((at - hole) & mask)) {  \
				map->slots[hole] = map->slots[at];                               \
				hole = at;                                                       \
			}                                                                        \
		}                                                                                \
		map->slots[hole].used = false;                                                   \
		map->count--;                                                                    \
	}

/** `slot` points at each entry in turn, in no order. The map must not change meanwhile. */
#define OP_MAP_FOR_EACH(slot, map)                                  \
	for (__typeof__(*(map)->slots) *slot = (map)->slots;        \
	     slot && slot < (map)->slots + (map)->capacity; slot++) \
		if (slot->used)

OP_DEFINE_MAP(op_id_map, uint64_t, uint32_t, op_hash_u64, op_equal_u64)
OP_DEFINE_MAP(op_u64_map, uint64_t, uint64_t, op_hash_u64, op_equal_u64)
// Its keys are borrowed.
OP_DEFINE_MAP(op_name_map, const char *, uint32_t, op_hash_string, op_equal_string)
