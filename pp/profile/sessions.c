#include "pp/profile/sessions.h"

#include <fts.h>
#include <strings.h>
#include <sys/resource.h>

#include "libdb/access.h"
#include "libdb/layout.h"
#include "libop/settings.h"
#include "libutil/file.h"
#include "pp/profile/usual_dirs.h"

void op_sessions_release(struct op_sessions *sessions)
{
	free(sessions->dir);
	free(sessions->archive);
	op_session_list_release(&sessions->list);
	op_segment_index_release(&sessions->index);
	op_session_files_release(&sessions->segments);
	op_session_files_release(&sessions->originals);
	op_strings_release(&sessions->strings);
}

static struct op_error *open_archive(struct op_sessions *sessions, const char *path)
{
	if (!(sessions->archive = realpath(path, NULL)))
		return op_error_advise(op_error_errno("cannot use %s as an archive", path),
				       "Give a directory that oparchive wrote.");
	OP_TRY_ALLOC(sessions->dir = op_format("%s" OP_DEFAULT_SESSION_DIR, sessions->archive));
	if (access(sessions->dir, F_OK) == 0 || errno == EACCES)
		return NULL;
	bool is_file = errno == ENOTDIR;
	struct op_error *err = op_error_new(
		ENOENT, "%s is no archive: it holds no ." OP_DEFAULT_SESSION_DIR, path);
	return op_error_advise(err, is_file ?
					    "Unpack it, and give the directory." :
					    "Give a directory that oparchive wrote. For a session "
					    "directory, use --session-dir.");
}

static struct op_error *explain_missing(const struct op_sessions *sessions, const char *name,
					bool was_named)
{
	OP_AUTO_FREE char *samples = op_format("%s/" OP_SAMPLES_DIR, sessions->dir);
	OP_TRY_ALLOC(samples);
	OP_SCOPED(op_strings) names = { 0 };
	OP_SCOPED(op_buffer) list = { 0 };
	op_error_free(op_list_directory(AT_FDCWD, samples, &names));
	OP_VECTOR_FOR_EACH(other, &names.list)
		if (**other != '.' && !op_ends_with(*other, ".log"))
			op_buffer_printf(&list, "%s%s", list.size ? ", " : "", *other);
	struct op_error *err =
		was_named ?
			op_error_new(ENOENT, "No sample found: session:%s matches no session in %s",
				     name, samples) :
			op_error_new(ENOENT, "No sample found: there is no current session in %s",
				     samples);
	if (list.size)
		return op_error_advise(err, "Choose with session:NAME from: %s.",
				       op_buffer_text(&list));
	OP_AUTO_FREE char *archived =
		op_format("%s" OP_DEFAULT_SESSION_DIR "/" OP_SAMPLES_DIR, sessions->dir);
	if (archived && access(archived, F_OK) == 0)
		return op_error_advise(err, "It is an archive; write it as archive:%s",
				       sessions->dir);
	OP_AUTO_FREE char *path = op_absolute_path(sessions->dir);
	const char *inner = path ? strstr(path, "/" OP_SAMPLES_DIR "/") : NULL;
	if (inner && !strchr(inner + strlen("/" OP_SAMPLES_DIR "/"), '/'))
		return op_error_advise(err, "It is one session; write it as session:%s", path);
	return op_error_advise(err, OP_HOW_TO_RECORD);
}

// A session that was named by its path may lie in another session directory.
static const char *store_for(struct op_sessions *sessions, const char *session)
{
	OP_AUTO_FREE char *beside = op_format("%s/../../" OP_IMAGES_DIR, session);
	OP_AUTO_FREE char *usual = op_format("%s/" OP_IMAGES_DIR, sessions->dir);
	OP_AUTO_FREE char *found = beside ? realpath(beside, NULL) : NULL;
	return found || usual ? op_strings_keep(&sessions->strings, found ? found : usual) : NULL;
}

static bool add_file(struct op_sessions *sessions, struct op_session_files *files, const char *path)
{
	uint32_t session = sessions->list.count - 1;
	const char *kept = op_strings_keep(&sessions->strings, path);
	size_t name_at = strlen(sessions->list.items[session].path) + 1;
	return kept &&
	       op_session_files_push(files, (struct op_session_file){ .path = kept,
								      .name = kept + name_at,
								      .session = session });
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct op_error *add_originals(struct op_sessions *sessions, char *top)
{
	FTS *walk = fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     compare_entries);
	OP_TRY_ALLOC(walk);
	struct op_error *err = NULL;
	for (const FTSENT *entry; !err && (entry = fts_read(walk));) {
		errno = entry->fts_errno;
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS)
			err = op_error_advise(op_error_errno("cannot read %s", entry->fts_path),
					      "Report as the user who owns it.");
		else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
			 !op_ends_with(entry->fts_name, ".jo") &&
			 !add_file(sessions, &sessions->originals, entry->fts_path))
			err = &op_out_of_memory;
	}
	fts_close(walk);
	return err;
}

// A new string. A path to a whole session directory stands for its current session.
static char *path_of_session(const struct op_sessions *sessions, const char *name)
{
	if (*name != '.' && *name != '/')
		return op_format("%s/" OP_SAMPLES_DIR "/%s", sessions->dir, name);
	OP_AUTO_FREE char *current = op_format("%s/" OP_SAMPLES_DIR "/" OP_CURRENT_SESSION, name);
	return op_absolute_path(current && access(current, F_OK) == 0 ? current : name);
}

static struct op_error *add_session(struct op_sessions *sessions, const char *name, bool was_named,
				    const struct op_notices *notices)
{
	OP_AUTO_FREE char *path = path_of_session(sessions, name);
	OP_TRY_ALLOC(path);
	OP_SCOPED(op_strings) files = { 0 };
	OP_AUTO_FREE char *real = op_absolute_path(path);
	OP_TRY_ALLOC(real);
	OP_VECTOR_FOR_EACH(known, &sessions->list)
		if (strcmp(known->path, real) == 0)
			return NULL;
	OP_AUTO(op_error) *err = op_segment_index_add(&sessions->index, AT_FDCWD, real,
						      sessions->list.count, &files);
	if (err)
		return err->code == ENOENT || err->code == ENOTDIR ?
			       explain_missing(sessions, name, was_named) :
			       op_advise_on_access(OP_TAKE(err));
	struct op_session session = { .path = op_strings_keep(&sessions->strings, real),
				      .name = op_strings_keep(
					      &sessions->strings,
					      op_base_name(strchr(name, '/') ? real : name)),
				      .store = store_for(sessions, path) };
	OP_TRY_ALLOC(session.path && session.name && session.store &&
		     op_session_list_push(&sessions->list, session));

	OP_VECTOR_FOR_EACH(file, &files.list) {
		OP_AUTO_FREE char *full = op_format("%s/%s", session.path, *file);
		OP_TRY_ALLOC(full);
		if (op_ends_with(*file, OP_SEGMENT_SUFFIX) || op_is_upkeeps_file(*file))
			continue;
		if (**file == '{')
			OP_TRY(add_originals(sessions, full));
		else if (strcmp(*file, OP_STATS_DIR) != 0)
			op_notify(notices, "warning: %s is not a segment, and is left out.", full);
	}
	return NULL;
}

static bool is_excluded(const struct op_spec *spec, const char *name)
{
	OP_VECTOR_FOR_EACH(term, &spec->terms[OP_TAG_SESSION_EXCLUDE])
		if (strcmp(term->text, name) == 0)
			return true;
	return false;
}

static void warn_of_idle_exclusions(const struct op_spec *spec, const struct op_notices *notices)
{
	const struct op_terms *named = &spec->terms[OP_TAG_SESSION];
	OP_VECTOR_FOR_EACH(term, &spec->terms[OP_TAG_SESSION_EXCLUDE]) {
		bool excludes = !named->count && strcmp(term->text, OP_CURRENT_SESSION) == 0;
		OP_VECTOR_FOR_EACH(session, named)
			excludes |= strcmp(term->text, session->text) == 0;
		if (!excludes)
			op_notify(notices,
				  "warning: session-exclude:%s names none of the chosen sessions.",
				  term->text);
	}
}

struct op_error *op_sessions_settle_dir(struct op_sessions *sessions, const char *dir,
					const char *role, const struct op_spec *spec,
					const struct op_notices *notices)
{
	if (spec->terms[OP_TAG_ARCHIVE].count) {
		OP_TRY(open_archive(sessions, spec->terms[OP_TAG_ARCHIVE].items[0].text));
		op_say_which_dir(sessions->dir, role, notices);
		return NULL;
	}
	struct stat status;
	if (dir && stat(dir, &status))
		return op_error_advise(op_advise_on_access(op_error_errno(
					       "cannot use %s as the session directory", dir)),
				       "Give the directory that holds samples/.");
	bool has_only_paths = spec->terms[OP_TAG_SESSION].count;
	OP_VECTOR_FOR_EACH(term, &spec->terms[OP_TAG_SESSION])
		has_only_paths &= *term->text == '.' || *term->text == '/';
	// Boots and saved sessions are not where the history is.
	bool is_by_time = op_time_range_is_given(&spec->range) && !sessions->is_for_boot &&
			  !spec->terms[OP_TAG_SESSION].count;
	if (!dir && !has_only_paths)
		return op_choose_usual_dir(
			(struct op_dir_wish){ role, is_by_time ? &spec->range : NULL }, notices,
			&sessions->dir);
	OP_TRY_ALLOC(op_set_string(&sessions->dir, dir ? dir : OP_LOCAL_SESSION_DIR));
	return NULL;
}

static bool names_segment(const struct op_term *term, const struct op_indexed_segment *segment)
{
	return op_segment_counts(segment) && strncasecmp(op_segment_id_text(&segment->id).hex,
							 term->text, strlen(term->text)) == 0;
}

static struct op_error *require_segment(const struct op_sessions *sessions,
					const struct op_term *term)
{
	OP_VECTOR_FOR_EACH(segment, &sessions->index.segments)
		if (names_segment(term, segment))
			return NULL;
	return op_error_advise(
		op_error_new(ESTALE, "No sample found: there is no segment:%s", term->text),
		"Give the digits before .seg in a file's name. It may have been rolled up or "
		"dropped.");
}

static bool is_chosen(const struct op_sessions *sessions, const struct op_terms *ids,
		      const struct op_indexed_segment *segment)
{
	bool is_named = !ids->count;
	OP_VECTOR_FOR_EACH(term, ids)
		is_named |= names_segment(term, segment);
	return is_named && !segment->is_superseded &&
	       (!segment->is_usable || op_is_wanted(segment, &sessions->range));
}

static struct op_error *choose_segments(struct op_sessions *sessions, const struct op_terms *ids)
{
	OP_TRY(op_segment_index_settle(&sessions->index));
	OP_VECTOR_FOR_EACH(term, ids)
		OP_TRY(require_segment(sessions, term));
	OP_VECTOR_FOR_EACH(segment, &sessions->index.segments) {
		// One that is named stands for those that it replaces, so --keep hides none of it.
		struct op_session_file file = {
			segment->path, segment->name, segment->session, segment,
			ids->count ? op_range_on_clock_of(segment, &sessions->range) :
				     op_wanted_of(segment, &sessions->range)
		};
		if (is_chosen(sessions, ids, segment))
			OP_TRY_ALLOC(op_session_files_push(&sessions->segments, file));
		else
			op_close(&segment->fd);
	}
	return NULL;
}

struct op_error *op_session_file_open(const struct op_session_file *file, struct op_segment **ret)
{
	OP_AUTO_FD int fd = op_indexed_segment_open(file->indexed, AT_FDCWD);
	if (fd < 0 && errno == ENOENT && file->indexed->is_usable)
		return op_error_advise(
			op_error_new(ESTALE, "%s was rolled up or dropped meanwhile", file->path),
			"Try again. A higher `ulimit -Hn` lets a report hold all segments open.");
	return fd < 0 ? op_error_errno("cannot read %s", file->path) :
			op_segment_open_range(fd, file->path, file->range, ret);
}

struct op_error *op_sessions_find(struct op_sessions *sessions, const char *dir, const char *role,
				  const struct op_spec *spec, const struct op_notices *notices)
{
	const struct op_terms *named = &spec->terms[OP_TAG_SESSION];
	// The rest are for binaries, and for the other side of a comparison.
	struct rlimit files;
	sessions->index.most_held = getrlimit(RLIMIT_NOFILE, &files) ? 0 : files.rlim_cur / 4;
	sessions->range = sessions->index.range = spec->range;
	OP_TRY(op_sessions_settle_dir(sessions, dir, role, spec, notices));
	warn_of_idle_exclusions(spec, notices);
	if (!named->count && !is_excluded(spec, OP_CURRENT_SESSION))
		OP_TRY(add_session(sessions, OP_CURRENT_SESSION, false, notices));
	OP_VECTOR_FOR_EACH(term, named)
		if (!is_excluded(spec, term->text))
			OP_TRY(add_session(sessions, term->text, true, notices));
	if (sessions->originals.count && op_time_range_is_given(&spec->range))
		return op_error_advise(
			op_error_new(ENODATA, "the original OProfile's sessions hold no times"),
			"Leave out since: and until:, or record again.");
	if (spec->terms[OP_TAG_SEGMENT].count)
		sessions->originals.count = 0;
	if (sessions->index.segments.count || sessions->originals.count)
		return choose_segments(sessions, &spec->terms[OP_TAG_SEGMENT]);
	if (sessions->index.was_trimmed)
		return op_error_advise(
			op_error_new(ENOENT,
				     "No sample found: opcontrol --keep has dropped all that was "
				     "recorded in %s",
				     sessions->dir),
			"Give it a greater size or age, and record again. A size covers the kept "
			"binaries too; samples/oprofiled.log says if they did not fit.");
	return op_error_advise(
		op_error_new(ENOENT, "No sample found: the %s in %s holds no recording",
			     named->count || spec->terms[OP_TAG_SESSION_EXCLUDE].count ?
				     "choice of sessions" :
				     "current session",
			     sessions->dir),
		OP_HOW_TO_RECORD);
}
