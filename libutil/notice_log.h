// Keeps a copy of the notices that pass through it.
#pragma once

#include "libutil/notice.h"
#include "libutil/text.h"

/** Zero it, and set `outer`, which may be NULL. */
struct op_notice_log {
	const struct op_notices *outer;
	struct op_strings lines;
	bool failed;
};

/** They last as long as the log. */
struct op_notices op_logged_notices(struct op_notice_log *log);
void op_notice_log_release(struct op_notice_log *log);
