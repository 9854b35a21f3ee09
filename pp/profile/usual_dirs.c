#include "pp/profile/usual_dirs.h"

#include "libdb/layout.h"
#include "libdb/segment_index.h"
#include "libop/always_on.h"
#include "libop/daemonrc.h"
#include "libutil/file.h"

static char *current_session_of(const char *dir)
{
	return op_format("%s/" OP_SAMPLES_DIR "/" OP_CURRENT_SESSION, dir);
}

// When the current session was last written to, or 0.
static uint64_t newest_data(const char *dir)
{
	OP_AUTO_FREE char *path = current_session_of(dir);
	OP_AUTO_FD int session = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	OP_SCOPED(op_strings) names = { 0 };
	if (session >= 0)
		op_error_free(op_list_directory(session, ".", &names));
	uint64_t newest = 0;
	OP_VECTOR_FOR_EACH(name, &names.list) {
		struct stat status;
		if ((op_ends_with(*name, OP_SEGMENT_SUFFIX) || **name == '{') &&
		    fstatat(session, *name, &status, 0) == 0)
			newest = OP_MAX(newest, op_nanoseconds(status.st_mtim));
	}
	return newest;
}

static struct op_error *add_if_directory(struct op_strings *dirs, const char *path)
{
	struct stat status;
	OP_AUTO_FREE char *absolute =
		stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? op_absolute_path(path) : NULL;
	OP_TRY_ALLOC(!absolute || op_strings_has(dirs, absolute) || op_strings_add(dirs, absolute));
	return NULL;
}

// One that is closed to us may hold it, and the report then tells how to get access.
static bool may_hold(const char *dir, const struct op_time_range *range)
{
	OP_AUTO_FREE char *path = current_session_of(dir);
	OP_SCOPED(op_segment_index) index = { .range = *range };
	OP_SCOPED(op_strings) names = { 0 };
	OP_AUTO(op_error) *err =
		path ? op_segment_index_add(&index, AT_FDCWD, path, 0, &names) : &op_out_of_memory;
	err = err ? err : op_segment_index_settle(&index);
	if (err)
		return err->code != ENOENT && err->code != ENOTDIR;
	OP_VECTOR_FOR_EACH(segment, &index.segments)
		if (op_segment_counts(segment) && op_is_wanted(segment, range))
			return true;
	return false;
}

// Takes `err`. Going on to the next place could show a stale profile as if it were the one meant.
static struct op_error *heed_bad_settings(struct op_error *err, const struct op_strings *found,
					  const struct op_notices *notices)
{
	if (err && err->code == EACCES)
		op_error_free(err);
	else if (found->list.count)
		op_notify_error(notices, err);
	else
		return err;
	return NULL;
}

static struct op_error *add_opcontrols(struct op_strings *dirs, const struct op_notices *notices)
{
	OP_SCOPED(op_settings) settings = { 0 };
	bool exists;
	OP_TRY(heed_bad_settings(op_daemonrc_load(OP_DAEMONRC, &settings, &exists), dirs, notices));
	OP_TRY(add_if_directory(dirs, op_settings_session_dir(&settings)));
	return add_if_directory(dirs, OP_DEFAULT_SESSION_DIR);
}

// A slip in its settings must not keep anyone from the history of the daemon that still runs.
static struct op_error *add_history(struct op_strings *dirs, const struct op_notices *notices)
{
	OP_SCOPED(op_settings) settings = { 0 };
	op_notify_error(notices, op_always_on_load(&settings));
	return add_if_directory(dirs, op_settings_session_dir(&settings));
}

// The history always has the newest samples, so only a range of time brings it into the choice.
static struct op_error *list_usual_dirs(struct op_strings *dirs, bool is_by_time,
					const struct op_notices *notices)
{
	OP_TRY(add_if_directory(dirs, OP_LOCAL_SESSION_DIR));
	if (is_by_time)
		OP_TRY(add_history(dirs, notices));
	OP_TRY(add_opcontrols(dirs, notices));
	return is_by_time || dirs->list.count ? NULL : add_history(dirs, notices);
}

static size_t first_to_hold(const struct op_strings *dirs, const struct op_time_range *range)
{
	for (size_t i = 0; range && dirs->list.count > 1 && i < dirs->list.count; i++)
		if (may_hold(dirs->list.items[i], range))
			return i;
	return 0;
}

static void mention_if_newer(const char *chosen, const char *other,
			     const struct op_notices *notices)
{
	uint64_t ours = newest_data(chosen), theirs = newest_data(other);
	if (theirs > ours)
		op_notify(notices,
			  "note: %s has newer samples (%s, against %s here); select them "
			  "with --session-dir=%s",
			  other, op_date_of(theirs).text, ours ? op_date_of(ours).text : "none",
			  other);
}

static void mention_if_it_holds(const char *other, const struct op_time_range *range,
				const struct op_notices *notices)
{
	if (newest_data(other) && may_hold(other, range))
		op_notify(notices,
			  "note: %s also has samples of that time; select them with "
			  "--session-dir=%s",
			  other, other);
}

void op_say_which_dir(const char *dir, const char *role, const struct op_notices *notices)
{
	if (role)
		op_notify(notices, "Using %s/" OP_SAMPLES_DIR "/ for %s", dir, role);
}

struct op_error *op_choose_usual_dir(struct op_dir_wish wish, const struct op_notices *notices,
				     char **ret)
{
	OP_SCOPED(op_strings) dirs = { 0 };
	OP_TRY(list_usual_dirs(&dirs, wish.range, notices));
	if (!dirs.list.count)
		return op_error_advise(
			op_error_new(ENOENT,
				     "No sample found: there is neither ./" OP_LOCAL_SESSION_DIR
				     " nor " OP_DEFAULT_SESSION_DIR),
			OP_HOW_TO_RECORD);
	size_t chosen = first_to_hold(&dirs, wish.range);
	OP_TRY_ALLOC(op_set_string(ret, dirs.list.items[chosen]));
	op_say_which_dir(*ret, wish.role, notices);
	for (size_t i = chosen + 1; i < dirs.list.count; i++) {
		if (wish.range)
			mention_if_it_holds(dirs.list.items[i], wish.range, notices);
		else
			mention_if_newer(*ret, dirs.list.items[i], notices);
	}
	return NULL;
}
