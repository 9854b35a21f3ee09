// What a sample brings of a thread's user-mode state. None of it reaches the disk.
#pragma once

#include <string.h>

#include "daemon/unwind/arch.h"

/** Addresses as a source delivers them: 64 bits each, perhaps unaligned. */
struct op_chain {
	const uint8_t *data;
	size_t count;
};

static inline uint64_t op_chain_at(const struct op_chain *chain, size_t index)
{
	uint64_t address;
	memcpy(&address, chain->data + index * sizeof(address), sizeof(address));
	return address;
}

struct op_snapshot {
	const struct op_arch *arch; // NULL if we cannot unwind this kind of program.
	struct op_registers registers;
	const uint8_t *stack; // The bytes from the stack pointer up.
	size_t stack_size;
	bool stack_is_full;   // The copy ended at its limit, and not at memory that was absent.
	uint64_t absent_word; // What the copy holds where memory could not be read, or 0.
	struct op_chain frame_chain; // The pc, then what the kernel found by frame pointers.
};

/** Read a word of the stack copy. False if it lies outside, or in a hole. */
static inline bool op_snapshot_word(const struct op_snapshot *snapshot, uint64_t address,
				    uint64_t *ret)
{
	uint64_t at = address - snapshot->registers.values[snapshot->arch->sp];
	if (at > snapshot->stack_size || snapshot->stack_size - at < snapshot->arch->word_size)
		return false;
	if (snapshot->arch->word_size == 8) {
		memcpy(ret, snapshot->stack + at, 8);
	} else {
		uint32_t word;
		memcpy(&word, snapshot->stack + at, sizeof(word));
		*ret = word;
	}
	return !snapshot->absent_word || *ret != snapshot->absent_word;
}

/**
 * Another CPU wrote the copy, and each frame's place depends on the last, so the misses would not
 * overlap. *fetched is how much of the copy has been asked for.
 */
static inline void op_snapshot_fetch_ahead(const struct op_snapshot *snapshot, uint64_t sp,
					   size_t *fetched)
{
	const size_t line = 64, distance = 1536;
	uint64_t at = sp - snapshot->registers.values[snapshot->arch->sp];
	size_t end = OP_MIN(at + distance, snapshot->stack_size);
	for (*fetched = OP_MAX(*fetched, at); *fetched < end; *fetched += line)
		__builtin_prefetch(snapshot->stack + *fetched);
}
