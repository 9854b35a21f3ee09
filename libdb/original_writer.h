// Writes a sample file of the original OProfile, as it would lay one out on this machine.
#pragma once

#include "libdb/original_file.h"
#include "libutil/buffer.h"

/** Append the whole file, in the format of its header's version. */
struct op_error *op_original_file_encode(const struct op_original_file *file,
					 struct op_buffer *out);
/** What this machine's abi file for that version gives for `name`. False for an unknown name. */
bool op_original_native_abi(uint32_t version, const char *name, uint64_t *ret);
