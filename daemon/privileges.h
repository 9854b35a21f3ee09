// Gives up the capabilities that recording does not need.
#pragma once

#include "libdb/session_dir.h"

/** Threads and children inherit the result, so call it before there are any. */
struct op_error *op_shed_privileges(const struct op_session_dir *dir);
