// The lists to choose from. Each is the `run` of a task whose context is a question.
#pragma once

#include "utils/start/work/question.h"

/** The events that this machine can sample, each followed by its masks. The values are specs. */
struct op_error *op_list_events(const void *question, const struct op_notices *notices,
				struct op_buffer *out);
/** Of the row of an event, or of one of its masks. */
uint64_t op_key_of_choice(const char *name, const char *mask);
/** The values are their names. */
struct op_error *op_list_sessions(const void *question, const struct op_notices *notices,
				  struct op_buffer *out);
