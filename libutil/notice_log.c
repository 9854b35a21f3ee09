#include "libutil/notice_log.h"

static void say(void *context, const char *line)
{
	struct op_notice_log *log = context;
	log->failed |= !op_strings_add(&log->lines, line);
	op_notify(log->outer, "%s", line);
}

static void watch(void *context, struct op_activity *activity, bool is_open)
{
	const struct op_notice_log *log = context;
	if (log->outer && log->outer->watch)
		log->outer->watch(log->outer->context, activity, is_open);
}

struct op_notices op_logged_notices(struct op_notice_log *log)
{
	return (struct op_notices){ say, log, watch };
}

void op_notice_log_release(struct op_notice_log *log)
{
	op_strings_release(&log->lines);
}
