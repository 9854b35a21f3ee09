#include "pp/format/json_text.h"

#include <inttypes.h>
#include <math.h>

#include "libutil/text_width.h"

json_t *op_json_text(const char *text)
{
	if (!text)
		return json_null();
	OP_AUTO_FREE char *printable = op_printable(text);
	return json_string(printable);
}

bool op_json_encode(struct op_strings *list, json_t *value)
{
	OP_AUTO_FREE char *encoded =
		json_dumps(value, OP_JSON_STYLE | JSON_ENCODE_ANY | JSON_EMBED);
	json_decref(value);
	return encoded && op_strings_add(list, encoded);
}

json_t *op_json_count(uint64_t count)
{
	return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *op_json_real(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

json_t *op_json_hex(uint64_t value)
{
	return json_sprintf("0x%" PRIx64, value);
}

void op_json_set(json_t **object, const char *key, json_t *value)
{
	if (json_object_set_new(*object, key, value))
		json_decref(OP_TAKE(*object));
}

void op_json_append(json_t **array, json_t *value)
{
	if (json_array_append_new(*array, value))
		json_decref(OP_TAKE(*array));
}
