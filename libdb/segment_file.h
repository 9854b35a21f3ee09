// Fetches only those chunks of a complete segment that a reader needs. Each function fills `out`
// with what looks like a smaller segment, or gives false where only a whole reading will do: for a
// segment that has no end, or shows damage.
#pragma once

#include "libdb/slice.h"

/** The header and the end. */
OP_MUST_CHECK bool op_fetch_outline(int fd, struct op_buffer *out);
/** Also the names. */
OP_MUST_CHECK bool op_fetch_names(int fd, struct op_buffer *out);
/** Also the entries chunks that touch `time`, which is monotonic, and their definitions. */
OP_MUST_CHECK bool op_fetch_period(int fd, struct op_period time, struct op_buffer *out);
