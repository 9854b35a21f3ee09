// Reads the code that a perf map only points to. These functions may block for ever.
#pragma once

#include "libutil/buffer.h"
#include "libutil/vector.h"

/** Set the two descriptors to -1 for one that gives nothing. */
struct op_jit_memory {
	int process, memory;
	uint32_t elf_machine;
	bool knows_regions;	// Clear it when they may have changed.
	struct op_u64s regions; // The start and end of each that holds generated code.
};

void op_jit_memory_open(struct op_jit_memory *memory, uint32_t pid);
void op_jit_memory_release(struct op_jit_memory *memory);
/** Append all those bytes or none. A map may point anywhere, but gets only generated code. */
void op_jit_memory_read(struct op_jit_memory *memory, uint64_t start, uint64_t size,
			struct op_buffer *out);
