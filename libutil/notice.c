#include "libutil/notice.h"

#include "libutil/text.h"

void op_notify(const struct op_notices *notices, const char *format, ...)
{
	if (!notices)
		return;
	OP_AUTO_FREE char *line = OP_FORMAT_ARGUMENTS(format);
	notices->say(notices->context, line ? line : op_out_of_memory.cause);
}

void op_notify_error(const struct op_notices *notices, struct op_error *err)
{
	if (!err)
		return;
	op_notify(notices, "warning: %s. %s", err->cause, err->remedy ? err->remedy : "");
	op_error_free(err);
}

bool op_is_warning(const char *line)
{
	return op_starts_with(line, "warning: ") || op_starts_with(line, "WARNING: ");
}
