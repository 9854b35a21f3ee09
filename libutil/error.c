#include "libutil/error.h"

#include <stdarg.h>
#include <string.h>

#include "libutil/text.h"

struct op_error op_out_of_memory = {
	.code = ENOMEM,
	.cause = "out of memory",
	.remedy = "Free some memory, or raise the limit that `ulimit -v` shows.",
};

static struct op_error *error_taking(int code, char *cause)
{
	struct op_error *err = cause ? malloc(sizeof(*err)) : NULL;
	if (!err) {
		free(cause);
		return &op_out_of_memory;
	}
	*err = (struct op_error){ .code = code, .cause = cause };
	return err;
}

struct op_error *op_error_new(int code, const char *format, ...)
{
	return error_taking(code, OP_FORMAT_ARGUMENTS(format));
}

struct op_error *op_error_errno(const char *format, ...)
{
	int code = errno;
	OP_AUTO_FREE char *what = OP_FORMAT_ARGUMENTS(format);
	return error_taking(code, what ? op_format("%s: %s", what, strerror(code)) : NULL);
}

struct op_error *op_error_advise(struct op_error *err, const char *format, ...)
{
	if (err && !err->remedy)
		err->remedy = OP_FORMAT_ARGUMENTS(format);
	return err;
}

struct op_error *op_error_within(struct op_error *err, const char *format, ...)
{
	if (!err || err == &op_out_of_memory)
		return err;
	OP_AUTO_FREE char *context = OP_FORMAT_ARGUMENTS(format);
	char *cause = context ? op_format("%s: %s", context, err->cause) : NULL;
	if (cause) {
		free(err->cause);
		err->cause = cause;
	}
	return err;
}

void op_error_free(struct op_error *err)
{
	if (!err || err == &op_out_of_memory)
		return;
	free(err->cause);
	free(err->remedy);
	free(err);
}
