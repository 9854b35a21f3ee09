// Staging, rotating, resetting and saving whole sessions.
#include <inttypes.h>

#include "libdb/session_dir_private.h"
#include "libutil/file.h"

struct op_error *op_session_dir_stage(struct op_session_dir *dir, bool append)
{
	OP_TRY(op_session_dir_drop_staged(dir));
	// Find out now: by the time of the commit, a command is running.
	const char *current = OP_SAMPLES_DIR "/" OP_CURRENT_SESSION;
	if (append && faccessat(dir->fd, current, W_OK, AT_EACCESS) && errno != ENOENT)
		return op_advise_on_session_dir(
			op_error_errno("cannot add to %s/%s", dir->path, current));
	dir->is_staging = true;
	dir->is_appending = append;
	return NULL;
}

static struct op_error *append_staged(struct op_session_dir *dir)
{
	OP_AUTO_FD int staged = -1;
	OP_AUTO_FD int current = -1;
	OP_SCOPED(op_strings) names = { 0 };
	OP_TRY(op_session_dir_open_session(dir, OP_STAGED_SESSION, &staged));
	OP_TRY(op_session_dir_open_session(dir, OP_CURRENT_SESSION, &current));
	OP_TRY(op_list_directory(staged, ".", &names));
	OP_VECTOR_FOR_EACH(name, &names.list)
		if (renameat(staged, *name, current, *name))
			return op_error_errno("cannot add to the current session");
	return op_session_dir_drop_staged(dir);
}

static struct op_error *remove_samples(int session)
{
	OP_SCOPED(op_strings) names = { 0 };
	OP_TRY(op_list_directory(session, ".", &names));
	OP_VECTOR_FOR_EACH(name, &names.list) {
		bool is_originals = strcmp(*name, "{root}") == 0 || strcmp(*name, "{kern}") == 0 ||
				    strcmp(*name, OP_STATS_DIR) == 0;
		if (is_originals || op_is_upkeeps_file(*name) ||
		    op_ends_with(*name, OP_SEGMENT_SUFFIX))
			OP_TRY(op_remove_tree(session, *name));
	}
	return NULL;
}

// By the mark, a kill leaves all of the samples or none. Renaming the directory would take the
// user's own files along, and fails on a mount point or an overlay.
static struct op_error *empty_session(int session)
{
	// A disk with no room for the mark needs the emptying all the more.
	op_close(&(int){
		openat(session, OP_RESET_MARK, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) });
	OP_AUTO(op_error) *err = remove_samples(session);
	// Even after a failure, since it would hide what is recorded next.
	OP_TRY(op_remove_tree(session, OP_RESET_MARK));
	return OP_TAKE(err);
}

// One that root recorded in a user's directory cannot be emptied, but can be put aside.
static struct op_error *discard_previous(const struct op_session_dir *dir, int samples,
					 const struct op_notices *notices)
{
	OP_AUTO_FD int previous = op_session_dir_find(dir, OP_PREVIOUS_SESSION);
	if (previous >= 0) // Whatever fails here fails again below.
		op_error_free(empty_session(previous));
	OP_AUTO(op_error) *err = op_remove_tree(samples, OP_PREVIOUS_SESSION);
	char aside[48];
	snprintf(aside, sizeof(aside), "discarded-%" PRIu64,
		 op_now(CLOCK_REALTIME) / OP_MILLISECOND);
	if (!err || renameat(samples, OP_PREVIOUS_SESSION, samples, aside))
		return OP_TAKE(err);
	op_notify_error(notices, op_error_advise(OP_TAKE(err),
						 "It is now %s/" OP_SAMPLES_DIR
						 "/%s, for its owner to remove.",
						 dir->path, aside));
	return NULL;
}

static struct op_error *rotate_sessions(struct op_session_dir *dir,
					const struct op_notices *notices)
{
	OP_AUTO_FD int samples = -1;
	OP_TRY(op_session_dir_part(dir, OP_SAMPLES_DIR, &samples));
	if (faccessat(samples, OP_CURRENT_SESSION, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
		OP_TRY(discard_previous(dir, samples, notices));
		if (renameat(samples, OP_CURRENT_SESSION, samples, OP_PREVIOUS_SESSION))
			return op_error_errno("cannot rename the current session");
	}
	return renameat(samples, OP_STAGED_SESSION, samples, OP_CURRENT_SESSION) ?
		       op_error_errno("cannot start the current session") :
		       NULL;
}

struct op_error *op_session_dir_commit(struct op_session_dir *dir, const struct op_notices *notices)
{
	OP_TRY(op_advise_on_session_dir(op_error_within(
		dir->is_appending ? append_staged(dir) : rotate_sessions(dir, notices), "%s",
		dir->path)));
	dir->is_staging = false;
	return NULL;
}

struct op_error *op_session_dir_reset(struct op_session_dir *dir)
{
	OP_AUTO_FD int current = -1;
	OP_TRY(op_session_dir_open_session(dir, OP_CURRENT_SESSION, &current));
	OP_TRY(op_advise_on_session_dir(empty_session(current)));
	return op_session_dir_sync(dir);
}

struct op_error *op_session_dir_finish_reset(struct op_session_dir *dir)
{
	OP_AUTO_FD int current = op_session_dir_find(dir, OP_CURRENT_SESSION);
	if (current < 0 || faccessat(current, OP_RESET_MARK, F_OK, AT_SYMLINK_NOFOLLOW))
		return NULL;
	return op_error_within(op_session_dir_reset(dir), "cannot finish the reset of %s",
			       dir->path);
}

struct op_error *op_session_dir_save(struct op_session_dir *dir, const char *name)
{
	// In a profile spec, a session that starts with a dot is a path.
	if (!*name || *name == '.' || strchr(name, '/'))
		return op_error_advise(
			op_error_new(EINVAL, "a session cannot be named \"%s\"", name),
			"Choose a name with no slash and no leading dot.");
	OP_AUTO_FD int samples = -1;
	OP_TRY(op_session_dir_part(dir, OP_SAMPLES_DIR, &samples));
	if (faccessat(samples, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return op_error_advise(
			op_error_new(EEXIST, "the session %s already exists in %s/" OP_SAMPLES_DIR,
				     name, dir->path),
			"Choose another name, or remove that directory.");
	if (renameat(samples, OP_CURRENT_SESSION, samples, name) == 0)
		return op_session_dir_sync(dir);
	if (errno == ENOENT)
		return op_error_advise(op_error_new(ENOENT,
						    "there is no current session in %s to save",
						    dir->path),
				       "Record one first, with `opcontrol --start`.");
	return op_advise_on_session_dir(op_error_errno("cannot save the session as %s", name));
}
