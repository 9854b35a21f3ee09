#include "utils/control/control.h"

#include "daemon/source/driver_module.h"
#include "daemon/source/driver_source.h"
#include "daemon/source/live_host.h"
#include "daemon/source/live_kernel.h"
#include "daemon/source/perf_probe.h"
#include "libdb/image_store.h"
#include "libop/always_on.h"
#include "libop/daemonrc.h"
#include "libop/vmlinux.h"
#include "libutil/file.h"
#include "libutil/progress.h"

static const char *active_dir(const struct op_control *control)
{
	return op_settings_session_dir(&control->active);
}

static struct op_error *copy_settings(const struct op_settings *from, struct op_settings *to)
{
	OP_SCOPED(op_buffer) text = { 0 };
	op_daemonrc_format(from, &text);
	OP_TRY_ALLOC(!text.failed);
	op_settings_release(to);
	return op_daemonrc_parse("the settings", op_buffer_text(&text), to);
}

static struct op_error *make_wanted_active(struct op_control *control)
{
	OP_AUTO_FREE char *pending = op_config_path(OP_DAEMONRC_PENDING);
	OP_TRY_ALLOC(pending);
	OP_TRY(op_daemonrc_save(OP_DAEMONRC, &control->wanted));
	unlink(pending);
	control->has_pending = false;
	return copy_settings(&control->wanted, &control->active);
}

struct op_error *op_control_open(struct op_control *control, const struct op_notices *notices)
{
	*control = (struct op_control){ .notices = notices };
	if (geteuid() == 0)
		OP_TRY(op_turn_take(&control->turn, notices));
	bool exists;
	OP_AUTO(op_error) *err = op_daemonrc_load(OP_DAEMONRC, &control->active, &exists);
	if (geteuid() != 0) // Root's home is closed to others, who then look in the default place.
		return err && err->code == EACCES ? NULL : OP_TAKE(err);
	OP_TRY(OP_TAKE(err));
	OP_TRY(op_daemonrc_load(OP_DAEMONRC_PENDING, &control->wanted, &control->has_pending));
	if (!control->has_pending)
		return copy_settings(&control->active, &control->wanted);
	return op_daemon_exists(active_dir(control)) ? NULL : make_wanted_active(control);
}

void op_control_release(struct op_control *control)
{
	op_settings_release(&control->active);
	op_settings_release(&control->wanted);
	op_turn_release(&control->turn);
}

struct op_error *op_control_select(struct op_control *control, const char *session_dir)
{
	OP_TRY(op_settings_set(&control->active, OP_SET_SESSION_DIR, session_dir));
	if (!op_is_always_on_dir(active_dir(control)))
		return NULL;
	control->has_pending = false;
	op_settings_release(&control->active);
	op_notify_error(control->notices, op_always_on_load(&control->active));
	return NULL;
}

struct op_error *op_control_open_to_stop(struct op_control *control, const char *session_dir,
					 const struct op_notices *notices)
{
	OP_AUTO(op_error) *err = op_control_open(control, notices);
	if (session_dir)
		OP_TRY(op_control_select(control, session_dir));
	// What could not be read may be the very line that tells where the daemon is.
	if (!err || (!session_dir && !op_daemon_exists(active_dir(control))))
		return OP_TAKE(err);
	op_notify_error(notices, OP_TAKE(err));
	return NULL;
}

static struct op_error *check_session_dir(const char *path)
{
	// Once saved, it would have the next script's --reset delete the history.
	if (op_is_always_on_dir(path))
		return op_error_advise(
			op_error_new(EINVAL, "%s holds the history of the service", path),
			"Choose another directory. To change the service, edit "
			"/etc/oprofile/always-on.conf, and run `systemctl restart oprofile`.");
	OP_AUTO_FD int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (dir >= 0 || errno == ENOENT) // A missing one is made at the start.
		return NULL;
	return op_error_advise(op_error_errno("cannot use %s as the session directory", path),
			       "Give a directory, or a path where one can be made.");
}

// What a start will change about them is said then.
static struct op_error *check_events(const struct op_event_specs *specs)
{
	OP_SCOPED(op_catalog) catalog = { 0 };
	struct op_abilities can = op_perf_survey(OP_TO_SAMPLE);
	can.cpu_khz = op_live_host().cpu_khz;
	struct op_event_setups setups;
	return op_plan_events(specs, &catalog, &can, &setups);
}

static void check_image(const char *path, const struct op_notices *notices)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (!exists || S_ISDIR(status.st_mode))
		op_notify(notices, "warning: the image %s %s, so the filter may keep nothing", path,
			  exists ? "is a directory" : "does not exist");
}

struct op_error *op_control_check(const struct op_control *control, enum op_setting which,
				  bool warn)
{
	const struct op_settings *settings = &control->wanted;
	if (which == OP_SET_SESSION_DIR)
		return check_session_dir(op_settings_session_dir(settings));
	if (which == OP_SET_EVENT)
		return check_events(&settings->events);
	if (which == OP_SET_VMLINUX && settings->vmlinux) {
		OP_TRY(op_vmlinux_must_exist(settings->vmlinux));
		struct op_build_id kernel = op_live_kernel_build_id();
		if (warn)
			op_notify_error(control->notices,
					op_vmlinux_check(settings->vmlinux, &kernel,
							 op_live_host().kernel_release));
	}
	OP_VECTOR_FOR_EACH(image, &settings->images.list)
		if (which == OP_SET_IMAGE && **image == '/')
			check_image(*image, control->notices);
	return NULL;
}

struct op_error *op_control_save_settings(struct op_control *control)
{
	OP_SCOPED(op_buffer) active = { 0 };
	OP_SCOPED(op_buffer) wanted = { 0 };
	op_daemonrc_format(&control->active, &active);
	op_daemonrc_format(&control->wanted, &wanted);
	if (!op_daemon_exists(active_dir(control)) ||
	    strcmp(op_buffer_text(&active), op_buffer_text(&wanted)) == 0)
		return make_wanted_active(control);
	control->has_pending = true;
	return op_daemonrc_save(OP_DAEMONRC_PENDING, &control->wanted);
}

static void announce_source(const struct op_control *control, const struct op_source_ops *source)
{
	if (control->wanted.source == OP_SOURCE_AUTO && source != &op_driver_source_ops)
		op_notify(control->notices, "no oprofile driver: using %s", source->name);
}

struct op_error *op_control_init(const struct op_control *control)
{
	OP_ACTIVITY(loading, control->notices, .what = "Preparing the source of samples");
	const struct op_source_ops *ops;
	OP_TRY(op_source_choose(control->wanted.source, control->notices, &ops));
	// The driver has answered by now, and a running daemon may be its one reader.
	OP_AUTO(op_source) *source = NULL;
	if (ops != &op_driver_source_ops)
		OP_TRY(ops->open(&control->wanted, &(struct op_target){ .scope = OP_SCOPE_SYSTEM },
				 NULL, &source));
	announce_source(control, ops);
	return NULL;
}

struct op_error *op_control_status(const struct op_control *control, struct op_daemon_state *ret)
{
	OP_TRY(op_daemon_ask(active_dir(control), &(struct op_message){ .kind = OP_ASK_STATUS },
			     control->notices, ret));
	if (*ret->description)
		return NULL;
	OP_ACTIVITY(trying, control->notices, .what = "Trying the source of samples");
	OP_AUTO(op_source) *source = NULL;
	OP_SCOPED(op_buffer) description = { 0 };
	op_notify_error(control->notices,
			op_source_open(&control->active,
				       &(struct op_target){ .scope = OP_SCOPE_SYSTEM }, NULL,
				       &source));
	if (source)
		op_source_describe(source, &description);
	snprintf(ret->description, sizeof(ret->description), "%s", op_buffer_text(&description));
	return NULL;
}

static struct op_error *send_settings(const struct op_control *control,
				      const struct op_settings *settings,
				      struct op_start_request request, struct op_daemon_state *ret)
{
	OP_SCOPED(op_buffer) text = { 0 };
	op_daemonrc_format(settings, &text);
	OP_TRY_ALLOC(!text.failed);
	struct op_message message = { request.sample ? OP_ASK_START : OP_ASK_CONFIGURE,
				      { op_buffer_text(&text), request.verbose } };
	OP_TRY(op_daemon_ask(op_settings_session_dir(settings), &message, control->notices, ret));
	return ret->exists ? NULL :
			     op_error_advise(op_error_new(ESRCH, "the daemon ended at once"),
					     "See samples/oprofiled.log in the session directory.");
}

static struct op_error *ask(const struct op_control *control, enum op_message_kind kind,
			    const char *field, bool *had_daemon)
{
	struct op_daemon_state state;
	struct op_error *err =
		op_daemon_ask(active_dir(control), &(struct op_message){ kind, { field } },
			      control->notices, &state);
	*had_daemon = state.exists;
	return err;
}

// A daemon in the old directory must give the driver up first. It goes on if the new one fails.
static struct op_error *launch(const struct op_control *control, struct op_start_request request,
			       bool needs_driver, struct op_daemon_state *ret)
{
	const char *dir = op_settings_session_dir(&control->wanted);
	struct op_daemon_state old = { 0 };
	bool existed;
	if (needs_driver && control->has_pending)
		OP_TRY(op_daemon_ask(active_dir(control),
				     &(struct op_message){ .kind = OP_ASK_STATUS }, NULL, &old));
	OP_TRY(op_daemon_launch(dir));
	if (old.is_sampling)
		op_notify_error(control->notices, ask(control, OP_ASK_STOP, NULL, &existed));
	struct op_error *err = send_settings(control, &control->wanted, request, ret);
	if (err)
		op_error_free(op_daemon_end(dir, NULL, &existed));
	if (err && old.is_sampling)
		op_notify_error(control->notices,
				send_settings(control, &control->active,
					      (struct op_start_request){ .sample = true }, &old));
	return err;
}

struct op_error *op_control_start(struct op_control *control, struct op_start_request request,
				  bool *launched, struct op_daemon_state *ret)
{
	OP_ACTIVITY(starting, control->notices, .what = "Starting the daemon");
	const struct op_source_ops *source;
	OP_TRY(op_source_choose(control->wanted.source, NULL, &source));
	bool existed;
	*launched = !op_daemon_exists(op_settings_session_dir(&control->wanted));
	OP_TRY(*launched ? launch(control, request, source == &op_driver_source_ops, ret) :
			   send_settings(control, &control->wanted, request, ret));
	// Where the timer stands in, the daemon's line about that has named the source.
	if (*launched && !strstr(ret->description, OP_STANDS_IN_PHRASE))
		announce_source(control, source);
	if (!control->has_pending)
		return NULL;
	// A daemon stays in its directory, so a new directory has got a new daemon.
	if (*launched)
		op_notify_error(control->notices,
				op_daemon_end(active_dir(control), control->notices, &existed));
	return make_wanted_active(control);
}

struct op_error *op_control_dump(const struct op_control *control)
{
	bool had_daemon;
	OP_TRY(ask(control, OP_ASK_DUMP, NULL, &had_daemon));
	if (had_daemon)
		return NULL;
	return op_error_advise(
		op_error_new(ESRCH, "no daemon is running in %s", active_dir(control)),
		"Start one with `opcontrol --start`, or name its directory with --session-dir. "
		"What an earlier one recorded is on disk already.");
}

struct op_error *op_control_stop(const struct op_control *control, bool *had_daemon)
{
	return ask(control, OP_ASK_STOP, NULL, had_daemon);
}

struct op_error *op_control_shutdown(const struct op_control *control, bool *had_daemon)
{
	return op_daemon_end(active_dir(control), control->notices, had_daemon);
}

struct op_error *op_control_deinit(const struct op_control *control, bool *had_daemon)
{
	OP_TRY(op_control_shutdown(control, had_daemon));
	OP_ACTIVITY(unloading, control->notices, .what = "Unloading the driver");
	return op_driver_unload();
}

// The daemon's rules of access would take a directory of operf's away from its user.
static struct op_error *open_idle_dir(const struct op_control *control, struct op_session_dir **ret)
{
	struct op_access access = op_access_for_daemon();
	access.is_enforced = false;
	return op_session_dir_open(active_dir(control), &access, ret);
}

struct op_error *op_control_reset(const struct op_control *control, bool *had_daemon)
{
	OP_TRY(ask(control, OP_ASK_RESET, NULL, had_daemon));
	if (*had_daemon || access(active_dir(control), F_OK))
		return NULL;
	OP_AUTO(op_session_dir) *dir = NULL;
	OP_TRY(open_idle_dir(control, &dir));
	OP_ACTIVITY(deleting, control->notices, .what = "Deleting the samples");
	OP_TRY(op_session_dir_reset(dir));
	return op_image_store_prune(dir);
}

struct op_error *op_control_save_session(const struct op_control *control, const char *name,
					 bool *had_daemon)
{
	OP_TRY(ask(control, OP_ASK_SAVE, name, had_daemon));
	if (*had_daemon)
		return NULL;
	OP_AUTO(op_session_dir) *dir = NULL;
	OP_TRY(open_idle_dir(control, &dir));
	return op_session_dir_save(dir, name);
}
