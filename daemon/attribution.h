// Works out whose a sample is, and its stack: kernel frames on top of the unwound user frames.
#pragma once

#include "daemon/jit/jit_table.h"
#include "daemon/process/image_table.h"
#include "daemon/process/process_table.h"
#include "daemon/unwind/unwinder.h"

/** A sample with the state of the world at its time. All is borrowed. */
struct op_sample_context {
	const struct op_record *record;
	struct op_task *task;
	struct op_address_space *space, *kernel_space;
	struct op_binding *kernel;
	bool has_user_context;
};

struct op_attributor {
	struct op_image_table *images;
	struct op_jit_table *jit;
	struct op_rule_cache *rules;
	const struct op_settings *settings;
	uint32_t callers; // As the source records them.
	uint64_t now;	  // The time that the records have reached.
	bool only_reads;  // Other threads use the tables too. What would change them has to wait.
};

enum op_verdict {
	OP_ATTRIBUTED,
	OP_FILTERED_OUT,
	OP_AWAITS_IMAGE,
	OP_AWAITS_RECORDS, // What its task does next will tell.
	OP_NO_MEMORY_TO_ATTRIBUTE,
};

static inline bool op_must_wait(enum op_verdict verdict)
{
	return verdict == OP_AWAITS_IMAGE || verdict == OP_AWAITS_RECORDS;
}

struct op_attribution {
	const struct op_image *application; // NULL if unknown.
	struct op_stack stack;
};

/** Look a sample up as it arrives. False when out of memory. */
OP_MUST_CHECK bool op_sample_context_of(struct op_process_table *processes,
					const struct op_record *record,
					struct op_sample_context *ret);
/** Keep what it borrows, all but the record, as it is now. */
void op_sample_context_ref(const struct op_sample_context *context);
void op_sample_context_unref(const struct op_sample_context *context);
/** With `must_answer` it never waits, and makes do with what is known. */
enum op_verdict op_attribute(const struct op_attributor *attributor,
			     const struct op_sample_context *context, bool must_answer,
			     struct op_attribution *ret);
