// opcontrol's actions, as calls that return errors, for any front end.
#pragma once

#include "libop/settings.h"
#include "utils/control/client.h"
#include "utils/control/turn.h"

struct op_control {
	struct op_settings active; // daemonrc: what a running daemon uses.
	struct op_settings wanted; // What the next start will use. Change it, then save.
	bool has_pending;	   // `wanted` is saved, and waits for a start.
	const struct op_notices *notices;
	struct op_turn turn;
};

/** Load the saved settings. With no daemon running, pending ones become the active ones.
 * Root has one control open at a time, so release it soon. */
struct op_error *op_control_open(struct op_control *control, const struct op_notices *notices);
/** As op_control_open(), to stop a daemon: bad settings cost only a warning if it is found even so.
 * `session_dir` may be NULL. */
struct op_error *op_control_open_to_stop(struct op_control *control, const char *session_dir,
					 const struct op_notices *notices);
void op_control_release(struct op_control *control);
/** Act on this session directory and its daemon, without saving it as a setting. */
struct op_error *op_control_select(struct op_control *control, const char *session_dir);

/** Refuse a path among the wanted settings that cannot work, and warn of a doubtful one. */
struct op_error *op_control_check(const struct op_control *control, enum op_setting which,
				  bool warn);
/** Save the wanted settings. While a daemon runs, they are only pending. */
struct op_error *op_control_save_settings(struct op_control *control);

/** Make sure that the source can be used, and load the driver if that is it. */
struct op_error *op_control_init(const struct op_control *control);
/** With no daemon, the description is of what a start would use. */
struct op_error *op_control_status(const struct op_control *control, struct op_daemon_state *ret);

struct op_start_request {
	bool sample; // Turn sampling on. Otherwise leave it as it is, or off in a new daemon.
	const char *verbose; // Log topics, or NULL.
};

/** Start a daemon if there is none, and apply the wanted settings. */
struct op_error *op_control_start(struct op_control *control, struct op_start_request request,
				  bool *launched, struct op_daemon_state *ret);
struct op_error *op_control_dump(const struct op_control *control);

// These work with no daemon too, and say whether there was one.
struct op_error *op_control_stop(const struct op_control *control, bool *had_daemon);
struct op_error *op_control_shutdown(const struct op_control *control, bool *had_daemon);
struct op_error *op_control_deinit(const struct op_control *control, bool *had_daemon);
struct op_error *op_control_reset(const struct op_control *control, bool *had_daemon);
struct op_error *op_control_save_session(const struct op_control *control, const char *name,
					 bool *had_daemon);
