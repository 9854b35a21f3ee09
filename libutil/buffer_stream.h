// stdio into a buffer. open_memstream() would drop what it has no memory for, and report no error.
#pragma once

#include <stdio.h>

#include "libutil/buffer.h"

/** NULL when out of memory. */
FILE *op_buffer_open_stream(struct op_buffer *buffer);
/** False if anything that was written is missing. */
OP_MUST_CHECK bool op_buffer_close_stream(struct op_buffer *buffer, FILE *stream);
