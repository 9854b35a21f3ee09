// How much of its history the daemon keeps.
#pragma once

#include "libop/quantity.h"

/** 0 is no limit. */
struct op_keep {
	uint64_t size, age;
};

/** A size, an age, both with a comma between, or "all". */
struct op_error *op_parse_keep(const char *text, struct op_keep *ret);
/** As it can be parsed again. */
struct op_quantity_text op_keep_text(struct op_keep keep);

/** What the images that are in use may take. The rest is for samples. */
static inline uint64_t op_room_for_images(struct op_keep keep)
{
	return keep.size ? keep.size / 4 * 3 : UINT64_MAX;
}
