// OpenSSL's SHA-2 code for AVX2 keeps its frame's address below the stack pointer, where no sample
// reaches. Its frame has a second copy.
#pragma once

#include "daemon/unwind/snapshot.h"

/** False if the innermost frame is not of that code. */
bool op_find_sha2_cfa(const struct op_snapshot *snapshot, uint64_t *ret);
