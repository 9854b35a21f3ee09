// Lengths of time and sizes, as people type and read them.
#pragma once

#include "libutil/clock.h"
#include "libutil/error.h"

#define OP_MINUTE (60 * OP_SECOND)
#define OP_HOUR (60 * OP_MINUTE)
#define OP_DAY (24 * OP_HOUR)

/** The whole of `text`, as in "90s", "1h30m", "1.5 hours" or "a day", to the millisecond. */
bool op_parse_duration(const char *text, uint64_t *ret);
/** The whole of `text`, as in "500M", "1gb" or "1.5 GiB". Each unit is 1024 of the one before. */
bool op_parse_size(const char *text, uint64_t *ret);

struct op_quantity_text {
	char text[32];
};

/** Rounded for reading, as in "4.2 s" or "2 h 5 min". */
struct op_quantity_text op_duration_text(uint64_t duration);
/** These two are exact, and can be parsed again. */
struct op_quantity_text op_exact_duration_text(uint64_t duration);
struct op_quantity_text op_exact_size_text(uint64_t size);
