// Debug sections that are compressed with zstd, which libelf reads only from version 0.189.
#pragma once

#include <gelf.h>

#include "libutil/vector.h"

OP_DEFINE_VECTOR(op_inflated_sections, void *)

/**
 * Give each such section of `elf` its plain contents, which `kept` holds until it is freed. One
 * that is damaged stays as it is. False when out of memory.
 */
OP_MUST_CHECK bool op_inflate_zstd_sections(Elf *elf, struct op_inflated_sections *kept);
void op_free_inflated_sections(struct op_inflated_sections *kept);
