// Has a scout read a running process, and passes on the records that describe it.
#pragma once

#include "daemon/source/record.h"
#include "daemon/source/scout.h"

struct op_inquiry {
	uint32_t pid, uid;
	uint32_t mapper; // If not 0, only the mappings are wanted, as this thread has them.
	enum op_price price;
};

/** If the process cannot be read now, the sink gets nothing, and *was_read is false. */
struct op_error *op_describe(struct op_scout *scout, struct op_inquiry inquiry,
			     struct op_sink *sink, bool *was_read);
