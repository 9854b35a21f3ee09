#include "pp/format/json_text.h"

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
	OP_AUTO_FREE char *encoded = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_EMBED);
	json_decref(value);
	return encoded && op_strings_add(list, encoded);
}
