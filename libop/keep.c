#include "libop/keep.h"

#include <strings.h>

#include "libutil/text.h"

#define FORMS "Give a size such as 500M, an age such as 7d, both as in 500M,7d, or `all`."

static struct op_error *add_limit(const char *text, struct op_keep *keep)
{
	uint64_t size, age;
	bool is_size = op_parse_size(text, &size), is_age = op_parse_duration(text, &age);
	int number = (int)strspn(text, "0123456789.");
	if ((is_size && is_age && op_ends_with(text, "m")) || (number && !text[number]))
		return op_error_advise(
			op_error_new(EINVAL, "--keep=%s is ambiguous: it may be a size or an age",
				     text),
			"Write %.*sM for megabytes, %.*smin for minutes, or %.*sd for days.",
			number, text, number, text, number, text);
	if (!is_size && !is_age)
		return op_error_advise(op_error_new(EINVAL, "--keep cannot be \"%s\"", text),
				       FORMS);
	if (is_size ? size < OP_MIB : age < OP_SECOND)
		return op_error_advise(
			op_error_new(EINVAL, "--keep=%s would keep next to nothing", text),
			"Give at least 1M or 1s, or `all` for no limit.");
	uint64_t *limit = is_size ? &keep->size : &keep->age;
	if (*limit)
		return op_error_advise(
			op_error_new(EINVAL, "--keep has two %s", is_size ? "sizes" : "ages"),
			FORMS);
	*limit = is_size ? size / OP_KIB * OP_KIB : age / OP_SECOND * OP_SECOND;
	return NULL;
}

struct op_error *op_parse_keep(const char *text, struct op_keep *ret)
{
	OP_SCOPED(op_strings) limits = { 0 };
	OP_TRY_ALLOC(op_strings_split(&limits, text));
	struct op_keep keep = { 0 };
	if (!limits.list.count)
		return add_limit(text, &keep);
	if (limits.list.count > 1 || strcasecmp(limits.list.items[0], "all") != 0)
		OP_VECTOR_FOR_EACH(limit, &limits.list)
			OP_TRY(add_limit(*limit, &keep));
	*ret = keep;
	return NULL;
}

struct op_quantity_text op_keep_text(struct op_keep keep)
{
	struct op_quantity_text out = { "all" };
	if (keep.size || keep.age)
		snprintf(out.text, sizeof(out.text), "%.17s%s%.13s",
			 keep.size ? op_exact_size_text(keep.size).text : "",
			 keep.size && keep.age ? "," : "",
			 keep.age ? op_exact_duration_text(keep.age).text : "");
	return out;
}
