// The daemon as the screen knows it: its status, and the actions that are on their way to it.
#pragma once

#include "utils/start/work/action.h"
#include "utils/start/work/worker.h"

OP_DEFINE_VECTOR(op_actions, struct op_action)

/** Zero it, and set the first three. */
struct op_controls {
	char *dir;	     // The session directory on the screen.
	bool dir_is_given;   // So a start goes there, and not where the settings say.
	const char *refusal; // Why there may be no actions; or NULL.

	bool has_status;
	struct op_status status;
	struct op_outcome status_source;
	struct op_buffer trouble; // What the last look at the status found amiss.
	uint64_t status_due;

	struct op_actions queue; // They run in order.
	struct op_worker worker;
	bool is_acting; // The worker has the first of the queue, and not just the status.
};

/** What has come of an action. */
struct op_controls_news {
	enum op_action_kind kind; // OP_ACTION_STATUS if there was none.
	bool has_failed;
	bool samples_changed;
	struct op_buffer message;
};

void op_controls_release(struct op_controls *controls);
/** The strings are copied. */
struct op_error *op_controls_order(struct op_controls *controls, enum op_action_kind kind,
				   const char *text, const char *old);
/** Collect what is done, and start what is due. After a failure, the queue is dropped. */
struct op_error *op_controls_tend(struct op_controls *controls, struct op_controls_news *news);
/** A new string: where a daemon runs that a start would end; or NULL. */
char *op_controls_displaced_dir(const struct op_controls *controls);
/** As in "Stopping"; NULL if no action is under way. */
const char *op_controls_activity(const struct op_controls *controls);

static inline void op_controls_news_release(struct op_controls_news *news)
{
	op_buffer_release(&news->message);
}
