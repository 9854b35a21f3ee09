#include "utils/start/work/action.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "libdb/layout.h"
#include "libutil/clock.h"
#include "libutil/hash.h"
#include "utils/control/control.h"
#include "utils/start/work/choices.h"

// The new one takes the old one's place, as the first event is the one that is shown first.
static struct op_error *change_event(struct op_control *control, const struct op_action *action)
{
	struct op_event_specs before = control->wanted.events;
	const char *added = action->text;
	control->wanted.events.count = 0;
	for (size_t i = 0; i < before.count; i++) {
		OP_SCOPED(op_buffer) spec = { 0 };
		op_event_spec_format(&before.items[i], &spec);
		const char *kept = op_buffer_text(&spec);
		if (action->old && strcmp(action->old, kept) == 0)
			kept = OP_TAKE(added);
		if (kept)
			OP_TRY(op_settings_set(&control->wanted, OP_SET_EVENT, kept));
	}
	// Another event may be to blame for a failed check, and has to be removable.
	if (!action->text)
		return NULL;
	if (added)
		OP_TRY(op_settings_set(&control->wanted, OP_SET_EVENT, added));
	return op_control_check(control, OP_SET_EVENT, true);
}

static struct op_error *start(struct op_control *control, const struct op_action_request *request)
{
	if (!request->follows_dir) {
		OP_TRY(op_settings_set(&control->wanted, OP_SET_SESSION_DIR, request->dir));
		OP_TRY(op_control_check(control, OP_SET_SESSION_DIR, false));
		OP_TRY(op_control_save_settings(control));
	}
	struct op_daemon_state state;
	bool launched;
	return op_control_start(control, (struct op_start_request){ .sample = true }, &launched,
				&state);
}

static struct op_error *stop(const struct op_action_request *request,
			     const struct op_notices *notices)
{
	OP_SCOPED(op_control) control;
	bool had_daemon;
	OP_TRY(op_control_open_to_stop(&control, request->dir, notices));
	OP_TRY(request->action->kind == OP_ACTION_STOP ?
		       op_control_stop(&control, &had_daemon) :
		       op_control_shutdown(&control, &had_daemon));
	return had_daemon ? NULL :
			    op_error_advise(
				    op_error_new(ESRCH, "no daemon is running in %s", request->dir),
				    "Press s to start one.");
}

static struct op_error *clear(struct op_control *control, const struct op_action_request *request)
{
	bool had_daemon;
	OP_TRY(op_control_select(control, request->dir));
	return request->action->kind == OP_ACTION_RESET ?
		       op_control_reset(control, &had_daemon) :
		       op_control_save_session(control, request->action->text, &had_daemon);
}

static struct op_error *perform(const struct op_action_request *request,
				const struct op_notices *notices)
{
	enum op_action_kind kind = request->action->kind;
	if (kind == OP_ACTION_STOP || kind == OP_ACTION_SHUTDOWN)
		return stop(request, notices);
	OP_SCOPED(op_control) control;
	OP_TRY(op_control_open(&control, notices));
	switch (kind) {
	case OP_ACTION_START:
		return start(&control, request);
	case OP_ACTION_CHANGE_EVENT:
		OP_TRY(change_event(&control, request->action));
		break;
	case OP_ACTION_TOGGLE_CALLERS:
		control.wanted.callers = control.wanted.callers ? 0 : OP_ALL_CALLERS;
		break;
	case OP_ACTION_TOGGLE_WAITS:
		control.wanted.off_cpu = !control.wanted.off_cpu;
		break;
	default:
		return clear(&control, request);
	}
	return op_control_save_settings(&control);
}

static uint64_t stamp_of(const char *dir)
{
	OP_AUTO_FREE char *path = op_format("%s/" OP_SAMPLES_DIR "/" OP_CURRENT_SESSION, dir);
	struct stat status;
	return path && stat(path, &status) == 0 ?
		       op_hash_pair(status.st_ino, op_nanoseconds(status.st_ctim)) :
		       0;
}

static void add_chosen(struct op_buffer *out, const struct op_event_spec *event)
{
	OP_SCOPED(op_buffer) spec = { 0 };
	OP_SCOPED(op_buffer) text = { 0 };
	op_event_spec_format(event, &spec);
	if (!op_is_default_mask(event->mask))
		op_buffer_printf(&text, "mask %s, ", event->mask);
	if (event->count)
		op_buffer_printf(&text, "a sample every %" PRIu64, event->count);
	else
		op_buffer_printf(&text, "the usual rate");
	op_buffer_printf(&text, ", %s",
			 !event->kernel ? "user only" :
			 !event->user	? "kernel only" :
					  "kernel and user");
	op_sheet_add(out,
		     (struct op_sheet_row){ .kind = OP_SHEET_CHOSEN,
					    .key = op_hash_string(op_buffer_text(&spec)),
					    .choice = op_key_of_choice(event->name, event->mask),
					    .label = event->name,
					    .text = op_buffer_text(&text),
					    .value = op_buffer_text(&spec) });
}

static struct op_error *write_status(const struct op_action_request *request,
				     const struct op_notices *notices, struct op_buffer *out)
{
	OP_SCOPED(op_control) control = { 0 };
	if (request->may_control)
		op_notify_error(notices, op_control_open(&control, notices));
	const char *usual = op_settings_session_dir(&control.active),
		   *dir = request->follows_dir ? usual : request->dir;
	struct op_daemon_state state;
	OP_AUTO(op_error) *err =
		op_daemon_ask(dir, &(struct op_message){ .kind = OP_ASK_STATUS }, notices, &state);
	// One who only browses needs no daemon.
	if (err && request->may_control)
		return OP_TAKE(err);
	op_buffer_string(out, dir);
	op_buffer_string(out, state.description);
	op_buffer_varint(out, stamp_of(dir));
	op_buffer_varint(out, state.pid);
	op_buffer_varint(out, state.is_sampling);
	op_buffer_varint(out, control.has_pending);
	op_buffer_varint(out, control.wanted.off_cpu);
	op_buffer_varint(out, control.wanted.callers);
	op_sheet_begin(out, &(struct op_sheet_facts){ 0 });
	if (request->may_control)
		op_sheet_add_heading(
			out, control.wanted.events.count ?
				     "Chosen" :
				     "None is chosen, so cycles are sampled, or else the timer");
	for (size_t i = 0; i < control.wanted.events.count; i++)
		add_chosen(out, &control.wanted.events.items[i]);
	return NULL;
}

struct op_error *op_status_read(struct op_status *status, struct op_cursor in)
{
	status->dir = op_cursor_string(&in);
	status->description = op_cursor_string(&in);
	status->stamp = op_cursor_varint(&in);
	status->pid = (pid_t)op_cursor_varint(&in);
	status->is_sampling = op_cursor_varint(&in);
	status->has_pending = op_cursor_varint(&in);
	status->records_waits = op_cursor_varint(&in);
	status->callers = op_cursor_varint(&in);
	return op_sheet_read(&status->events, in);
}

struct op_error *op_action_run(const void *request, const struct op_notices *notices,
			       struct op_buffer *out)
{
	if (((const struct op_action_request *)request)->action->kind == OP_ACTION_STATUS)
		return write_status(request, notices, out);
	struct op_error *err = perform(request, notices);
	// A daemon that has just failed to answer would take as long again.
	if (!err || err->code != ETIMEDOUT)
		op_error_free(write_status(request, NULL, out));
	return err;
}

const struct op_sheet_row *op_status_chosen(const struct op_status *status,
					    const struct op_sheet_row *row)
{
	OP_VECTOR_FOR_EACH(chosen, &status->events.rows)
		if (chosen == row ||
		    (chosen->kind == OP_SHEET_CHOSEN && chosen->choice == row->key))
			return chosen;
	return NULL;
}
