// Turns a snapshot into a call stack. The stack is whole, or cut with a reason: where the next
// caller is in doubt, it stops.
#pragma once

#include "daemon/unwind/jit_frame.h"
#include "daemon/unwind/rule.h"
#include "libdb/model.h"

struct op_image;

/** What lies at an address. */
struct op_code {
	struct op_image *image;
	uint64_t offset;
	uint64_t start, end; // The addresses of which the rest holds too. May be left 0.
	uint64_t image_serial;
	const struct op_unwind_tables *tables;
	enum op_cut without_tables; // Why there are none.
	bool was_entered; // It is the program or its interpreter, so its entry point has no caller.
	enum op_jit_frames jit_frames; // Where it has no rules.
};

struct op_code_finder {
	/** False if the answer is not ready yet. */
	bool (*find)(void *context, uint64_t address, struct op_code *ret);
	void *context;
	// Not needed for arm64 code that has tables.
	bool (*is_code)(void *context, uint64_t address);
	struct op_image *skipped;
};

struct op_live_frame {
	struct op_image *image;
	uint64_t offset;
	bool is_return;
};
OP_DEFINE_VECTOR(op_live_frames, struct op_live_frame)

struct op_stack {
	struct op_live_frames frames; // Innermost first.
	enum op_cut cut;
};

enum op_unwind_result {
	OP_UNWOUND,
	OP_UNWIND_NOT_READY,
	OP_UNWIND_NO_MEMORY,
};

/** Add the user frames to `stack`, as long as it has fewer than `most_frames`, and set its cut. */
enum op_unwind_result op_unwind(struct op_rule_cache *cache, const struct op_code_finder *finder,
				const struct op_snapshot *snapshot, size_t most_frames,
				struct op_stack *stack);
