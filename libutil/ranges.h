// Lists of numbers as the kernel writes them, such as 0-3,8.
#pragma once

#include <ctype.h>
#include <stdlib.h>

#include "libutil/compiler.h"

struct op_range {
	uint64_t first, last;
};

/** Take the first range off *list. False at its end, or where it is malformed. */
static inline bool op_next_range(const char **list, struct op_range *ret)
{
	char *end;
	if (!isdigit((uint8_t) * *list))
		return false;
	ret->first = ret->last = strtoull(*list, &end, 10);
	if (*end == '-' && isdigit((uint8_t)end[1]))
		ret->last = strtoull(end + 1, &end, 10);
	*list = end + (*end == ',');
	return true;
}
