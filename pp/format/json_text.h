// What the formats that write JSON share.
#pragma once

#include <jansson.h>

#include "libutil/text.h"

#define OP_JSON_STYLE (JSON_COMPACT | JSON_REAL_PRECISION(12))

/** A JSON string that reads as in a text report, with \xNN for what is not printable. NULL gives
 * JSON's null, and NULL comes back when out of memory. */
json_t *op_json_text(const char *text);
/** Add `value` to the list as compact JSON, an object without its braces. It takes the value, which
 * may be NULL for want of memory. */
OP_MUST_CHECK bool op_json_encode(struct op_strings *list, json_t *value);

json_t *op_json_count(uint64_t count);
/** null if it is not finite. */
json_t *op_json_real(double value);
/** As a string, since many readers keep only 53 bits of a number. */
json_t *op_json_hex(uint64_t value);

// These take `value`. For want of memory, they free the container and leave NULL, so check once.
void op_json_set(json_t **object, const char *key, json_t *value);
void op_json_append(json_t **array, json_t *value);
