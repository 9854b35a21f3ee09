// How busy the whole machine is, by the kernel's own count.
#pragma once

#include "libdb/model.h"

/** A zeroed one has not been read yet. */
struct op_load_meter {
	struct op_load last;
};

/** Add what has happened since the last reading, if that can be known. */
void op_load_meter_read(struct op_load_meter *meter, struct op_load *sum);
