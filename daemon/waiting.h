// Samples that cannot be attributed yet, copied out of their ring. Oldest first.
#pragma once

#include <sys/queue.h>

#include "daemon/attribution.h"

struct op_waiting_sample {
	TAILQ_ENTRY(op_waiting_sample) link;
	struct op_sample_context context; // It holds references.
	enum op_verdict reason;
	size_t size;
	struct op_record record;
	uint8_t bytes[];
};

struct op_waiting {
	TAILQ_HEAD(, op_waiting_sample) samples;
	size_t bytes;
};

void op_waiting_init(struct op_waiting *waiting);
void op_waiting_release(struct op_waiting *waiting);
OP_MUST_CHECK bool op_waiting_add(struct op_waiting *waiting,
				  const struct op_sample_context *context, enum op_verdict reason);
void op_waiting_remove(struct op_waiting *waiting, struct op_waiting_sample *sample);
