#include "pp/jit/frame_state.h"

#include <elf.h>

// Checks of the receiver's class and of deoptimisation come first.
#define PROLOGUE_REACH 192
#define EPILOGUE_REACH 24
#define BLOB_SIZE (32 * OP_KIB) // Anything larger may be many routines, as an interpreter is.
#define RET 0xc3
#define RET_AND_POP 0xc2
#define POP_RBP 0x5d
#define ANY 0x100

struct pattern {
	size_t length;
	uint16_t bytes[16];
};

static const struct pattern pushing_prologues[] = {
	{ 4, { 0x55, 0x48, 0x89, 0xe5 } }, // push %rbp; mov %rsp,%rbp
	{ 4, { 0x55, 0x48, 0x8b, 0xec } },
};

// HotSpot's for small frames, after a sub from %rsp: mov %rbp,N(%rsp); mov %rsp,%rbp; add $N,%rbp
static const struct pattern storing_prologues[] = {
	{ 12, { 0x48, 0x89, 0x6c, 0x24, ANY, 0x48, 0x8b, 0xec, 0x48, 0x83, 0xc5, ANY } },
};

static const struct pattern epilogues[] = {
	{ 4, { 0x48, 0x89, 0xec, POP_RBP } }, // mov %rbp,%rsp
	{ 4, { 0x48, 0x8b, 0xe5, POP_RBP } },
	{ 5, { 0x48, 0x83, 0xc4, ANY, POP_RBP } }, // add $N,%rsp
	{ 8, { 0x48, 0x81, 0xc4, ANY, ANY, 0, 0, POP_RBP } },
};

// The length of the one that starts at `at`, or 0.
static size_t match(const struct op_jit_function *function, uint64_t at,
		    const struct pattern *patterns, size_t count)
{
	for (const struct pattern *pattern = patterns; pattern < patterns + count; pattern++) {
		size_t i = 0;
		while (i < pattern->length && at + i < function->size &&
		       (pattern->bytes[i] == ANY || pattern->bytes[i] == function->code[at + i]))
			i++;
		if (i == pattern->length)
			return i;
	}
	return 0;
}
#define MATCH(function, at, patterns) match(function, at, patterns, OP_COUNT(patterns))

static bool is_return(uint8_t byte)
{
	return byte == RET || byte == RET_AND_POP;
}

static enum op_frame_state state_past_prologue(const struct op_jit_function *function,
					       uint64_t offset)
{
	if (is_return(function->code[offset]))
		return OP_FRAME_ABSENT;
	for (uint64_t at = offset - OP_MIN(offset, EPILOGUE_REACH); at < offset; at++) {
		uint64_t end = at + MATCH(function, at, epilogues);
		if (end == at || end > offset)
			continue;
		while (end < offset && !is_return(function->code[end]))
			end++;
		if (end == offset)
			return OP_FRAME_ABSENT;
	}
	return OP_FRAME_SET_UP;
}

enum op_frame_state op_jit_frame_state(const struct op_jit_function *function, uint64_t offset)
{
	if (!function->code || function->elf_machine != EM_X86_64 || offset >= function->size ||
	    function->size > BLOB_SIZE)
		return OP_FRAME_IN_DOUBT;
	for (uint64_t at = 0; at < OP_MIN(function->size, PROLOGUE_REACH); at++) {
		size_t pushing = MATCH(function, at, pushing_prologues),
		       storing = MATCH(function, at, storing_prologues);
		if (!pushing && !storing)
			continue;
		if (offset >= at + pushing + storing)
			return state_past_prologue(function, offset);
		// From the sub on, the return address is not on top.
		return pushing || offset + 7 <= at ? OP_FRAME_ABSENT : OP_FRAME_IN_DOUBT;
	}
	// A stub that never makes a frame is short.
	return function->size <= PROLOGUE_REACH ? OP_FRAME_ABSENT : OP_FRAME_IN_DOUBT;
}
