// What the formats that write JSON share.
#pragma once

#include <jansson.h>

#include "libutil/text.h"

/** A JSON string that reads as in a text report, with \xNN for what is not printable. NULL gives
 * JSON's null, and NULL comes back when out of memory. */
json_t *op_json_text(const char *text);
/** Add `value` to the list as compact JSON, an object without its braces. It takes the value, which
 * may be NULL for want of memory. */
OP_MUST_CHECK bool op_json_encode(struct op_strings *list, json_t *value);
