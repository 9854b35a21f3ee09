// Hash and equality functions for map keys.
#pragma once

#include <string.h>

#include "libutil/compiler.h"

static inline uint64_t op_hash_u64(uint64_t value)
{
	// Maps index by the low bits, and a product mixes best into the high ones.
	value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 29;
}

static inline uint64_t op_hash_pair(uint64_t first, uint64_t second)
{
	return op_hash_u64(op_hash_u64(first) + second);
}

static inline uint64_t op_hash_bytes(const void *data, size_t size)
{
	uint64_t hash = size;
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;
		memcpy(&word, (const char *)data + at, OP_MIN(size - at, sizeof(word)));
		hash = op_hash_pair(hash, word);
	}
	return hash;
}

static inline uint64_t op_hash_string(const char *text)
{
	return op_hash_bytes(text, strlen(text));
}

/** Two 32-bit ids as one key. */
static inline uint64_t op_pack(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline bool op_equal_u64(uint64_t a, uint64_t b)
{
	return a == b;
}

static inline bool op_equal_string(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}
