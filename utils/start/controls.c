#include "utils/start/controls.h"

#include "utils/control/control.h"

#define STATUS_INTERVAL OP_SECOND

static const struct {
	const char *doing, *done;
} words[] = {
	[OP_ACTION_START] = { "Starting", "Sampling has started." },
	[OP_ACTION_STOP] = { "Stopping", "Sampling has stopped." },
	[OP_ACTION_SHUTDOWN] = { "Ending the daemon", "The daemon has ended." },
	[OP_ACTION_RESET] = { "Deleting the samples",
			      "The current session's samples are deleted." },
	[OP_ACTION_SAVE] = { "Saving", "The session is saved. Press b to browse it." },
	[OP_ACTION_CHANGE_EVENT] = { "Checking the events", "The events are set." },
	[OP_ACTION_TOGGLE_CALLERS] = { "Saving the settings", "The setting is saved." },
	[OP_ACTION_TOGGLE_WAITS] = { "Saving the settings", "The setting is saved." },
};

static void drop_actions(struct op_actions *queue, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		free(queue->items[i].text);
		free(queue->items[i].old);
	}
	queue->count -= count;
	memmove(queue->items, queue->items + count, queue->count * sizeof(*queue->items));
}

void op_controls_release(struct op_controls *controls)
{
	if (controls->is_acting)
		op_worker_let_go(&controls->worker);
	op_worker_release(&controls->worker);
	drop_actions(&controls->queue, controls->queue.count);
	op_actions_release(&controls->queue);
	op_buffer_release(&controls->trouble);
	op_sheet_release(&controls->status.events);
	op_outcome_release(&controls->status_source);
	free(controls->dir);
}

struct op_error *op_controls_order(struct op_controls *controls, enum op_action_kind kind,
				   const char *text, const char *old)
{
	OP_TRY_ALLOC(op_actions_push(&controls->queue, (struct op_action){ .kind = kind }));
	struct op_action *action = &controls->queue.items[controls->queue.count - 1];
	OP_TRY_ALLOC(op_set_string(&action->text, text) && op_set_string(&action->old, old));
	return NULL;
}

char *op_controls_displaced_dir(const struct op_controls *controls)
{
	OP_SCOPED(op_control) control;
	// The start will tell of it.
	op_error_free(op_control_open(&control, NULL));
	const char *usual = op_settings_session_dir(&control.active);
	return controls->dir_is_given && !op_daemon_exists(controls->dir) &&
			       op_daemon_exists(usual) ?
		       strdup(usual) :
		       NULL;
}

const char *op_controls_activity(const struct op_controls *controls)
{
	return controls->queue.count ? words[controls->queue.items[0].kind].doing : NULL;
}

static struct op_error *take_status(struct op_controls *controls, struct op_outcome *outcome,
				    struct op_controls_news *news)
{
	struct op_status before = controls->status;
	op_outcome_release(&controls->status_source);
	controls->status_source = *outcome;
	*outcome = (struct op_outcome){ 0 };
	OP_TRY(op_status_read(&controls->status, controls->status_source.output));
	news->samples_changed |=
		controls->has_status && (before.stamp != controls->status.stamp ||
					 before.is_sampling != controls->status.is_sampling);
	controls->has_status = true;
	if (news->kind == OP_ACTION_START && !news->has_failed)
		OP_TRY_ALLOC(op_set_string(&controls->dir, controls->status.dir));
	return NULL;
}

static void tell_of_action(struct op_controls *controls, const struct op_outcome *outcome,
			   struct op_controls_news *news)
{
	size_t later = controls->queue.count - 1;
	news->kind = controls->queue.items[0].kind;
	news->has_failed = outcome->err;
	if (!outcome->err)
		op_buffer_printf(&news->message, "%s\n", words[news->kind].done);
	op_outcome_describe(outcome, &news->message);
	// A reset must not follow a save that has failed.
	if (outcome->err && later)
		op_buffer_printf(&news->message, "What you asked for after that is not done.\n");
	drop_actions(&controls->queue, outcome->err ? later + 1 : 1);
	controls->is_acting = false;
}

static struct op_error *collect(struct op_controls *controls, struct op_controls_news *news)
{
	OP_SCOPED(op_outcome) outcome = { 0 };
	if (!op_worker_collect(&controls->worker, &outcome))
		return NULL;
	controls->trouble.size = 0;
	if (controls->is_acting)
		tell_of_action(controls, &outcome, news);
	else
		op_outcome_describe(&outcome, &controls->trouble);
	controls->status_due = op_now(CLOCK_MONOTONIC) + STATUS_INTERVAL;
	return op_cursor_left(&outcome.output) ? take_status(controls, &outcome, news) : NULL;
}

struct op_error *op_controls_tend(struct op_controls *controls, struct op_controls_news *news)
{
	OP_TRY(collect(controls, news));
	// A daemon that gives no status must not hold up the action that would end it.
	if (controls->queue.count && !controls->is_acting)
		op_worker_release(&controls->worker);
	if (controls->worker.pid ||
	    (!controls->queue.count && op_now(CLOCK_MONOTONIC) < controls->status_due))
		return NULL;
	controls->is_acting = controls->queue.count;
	const struct op_action *action = controls->is_acting ?
						 controls->queue.items :
						 &(struct op_action){ .kind = OP_ACTION_STATUS };
	struct op_action_request request = { .action = action,
					     .dir = controls->dir,
					     .follows_dir = action->kind == OP_ACTION_START &&
							    !controls->dir_is_given,
					     .may_control = !controls->refusal };
	return op_worker_start(
		&controls->worker,
		(struct op_task){ op_action_run, &request, .must_finish = controls->is_acting });
}
