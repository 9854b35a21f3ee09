#include "pp/archive/run.h"

#include "libdb/layout.h"
#include "libutil/file.h"
#include "libutil/printable.h"
#include "libutil/progress.h"
#include "pp/archive/binaries.h"
#include "pp/archive/original_files.h"
#include "pp/archive/segments.h"
#include "pp/subject.h"

void op_archive_options_release(struct op_archive_options *options)
{
	op_shared_options_release(&options->shared);
	free(options->directory);
}

static bool is_within(const char *path, const char *dir)
{
	return op_starts_with(path, dir) && (!path[strlen(dir)] || path[strlen(dir)] == '/');
}

static struct op_error *check_not_onto_itself(const struct op_subject *subject, const char *dir)
{
	OP_AUTO_FREE char *real = realpath(dir, NULL);
	if (!real)
		return NULL;
	OP_AUTO_FREE char *session_dir = op_format("%s" OP_DEFAULT_SESSION_DIR, real);
	OP_TRY_ALLOC(session_dir);
	const char *root = subject->profile.query.root;
	bool overlaps = root && strcmp(root, real) == 0;
	OP_VECTOR_FOR_EACH(session, &subject->sessions.list)
		overlaps |= is_within(session->path, session_dir) || is_within(real, session->path);
	return overlaps ? op_error_advise(op_error_new(EINVAL,
						       "an archive in %s would be written onto "
						       "the files that it is made from",
						       dir),
					  "Choose another output directory.") :
			  NULL;
}

// Sessions that were given by their paths may have one name.
static struct op_error *check_session_names(const struct op_session_list *sessions)
{
	OP_VECTOR_FOR_EACH(session, sessions)
		for (const struct op_session *other = sessions->items; other < session; other++)
			if (strcmp(op_archived_name(other), op_archived_name(session)) == 0)
				return op_error_advise(
					op_error_new(
						EINVAL,
						"%s and %s would be one session in the archive",
						other->path, session->path),
					"Make an archive of each, or rename one.");
	return NULL;
}

static struct op_error *add_logs(struct op_archive *archive, const struct op_session *session)
{
	static const char *const names[] = { "abi", OP_SAMPLES_DIR "/operf.log",
					     OP_SAMPLES_DIR "/oprofiled.log" };
	OP_AUTO_FREE char *above = op_format("%s/../..", session->path);
	OP_AUTO_FREE char *dir = above ? op_absolute_path(above) : NULL;
	OP_TRY_ALLOC(dir);
	for (size_t i = 0; i < OP_COUNT(names); i++) {
		OP_AUTO_FREE char *source = op_format("%s/%s", dir, names[i]);
		OP_AUTO_FREE char *path = op_format(OP_DEFAULT_SESSION_DIR "/%s", names[i]);
		OP_TRY_ALLOC(source && path);
		OP_TRY(op_archive_copy_if_there(archive, path, source));
	}
	return NULL;
}

static struct op_error *fill(struct op_archive *archive, struct op_subject *subject)
{
	OP_ACTIVITY(gathering, archive->notices, .what = "Gathering the files");
	OP_SCOPED(op_u32s) needed = { 0 };
	OP_TRY(op_archive_segments(archive, &subject->sessions, &subject->profile, &needed));
	OP_TRY(op_archive_originals(archive, &subject->sessions, &subject->profile, &needed));
	OP_VECTOR_FOR_EACH(session, &subject->sessions.list)
		OP_TRY(add_logs(archive, session));
	return op_archive_binaries(archive, &subject->search, &subject->profile, &needed);
}

static void list_sources(struct op_strings *sources, FILE *out)
{
	op_strings_sort(sources);
	OP_VECTOR_FOR_EACH(source, &sources->list) {
		if (source > sources->list.items && strcmp(source[-1], *source) == 0)
			continue;
		op_print_text(out, *source, OP_ESCAPE_AS_HEX);
		fputc('\n', out);
	}
}

struct op_error *op_archive_run(const struct op_archive_options *options,
				const struct op_strings *words, const struct op_notices *notices,
				FILE *out)
{
	if (!options->directory && !options->only_lists)
		return op_error_advise(op_error_new(EINVAL, "no output directory was given"),
				       "Give --output-directory=DIR, or --list-files.");
	struct op_subject_request request = {
		.options = &options->shared,
		.role = "session-dir",
		.naming.inlining = OP_INLINED_AS_FRAMES, // As later reports may.
		.query = { .grouping = OP_BY_EVENT | OP_BY_CALLERS,
			   .image_rule = OP_MATCH_ANY_FRAME,
			   .waits = OP_WAITS_WITH_ALL },
		.omits_caveats = true,
	};
	OP_SCOPED(op_subject) subject = { 0 };
	OP_TRY(op_subject_open(&subject, &request, words, notices));
	OP_TRY(check_session_names(&subject.sessions.list));

	OP_SCOPED(op_archive) archive = op_archive_for(notices);
	if (!options->only_lists) {
		OP_TRY(check_not_onto_itself(&subject, options->directory));
		OP_TRY(op_archive_open(&archive, options->directory));
	}
	OP_TRY(fill(&archive, &subject));
	if (!options->only_lists)
		return op_archive_commit(&archive);
	list_sources(&archive.sources, out);
	return NULL;
}
