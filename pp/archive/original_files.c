#include "pp/archive/original_files.h"

#include <fts.h>

#include "libutil/file.h"
#include "pp/profile/original.h"

static struct op_error *add_if_there(struct op_archive *archive, const struct op_session *session,
				     const char *source)
{
	OP_AUTO_FREE char *path = source ? op_archived_path(session, source) : NULL;
	OP_TRY_ALLOC(path);
	return op_archive_copy_if_there(archive, path, source);
}

static struct op_error *add_sample_file(struct op_archive *archive,
					const struct op_session *session,
					const struct op_original *original)
{
	const char *source = original->place->path;
	OP_AUTO_FREE char *path = op_archived_path(session, source);
	OP_TRY_ALLOC(path);
	OP_AUTO_FD int fd = op_open_regular(AT_FDCWD, source);
	if (fd < 0)
		return op_error_errno("cannot read %s", source);
	OP_TRY(op_archive_copy(archive, path, (struct op_archived_file){ .source = source }, fd));

	const struct op_original_image *ends[] = { &original->name.image, &original->name.callee };
	for (size_t i = 0; i < OP_COUNT(ends); i++) {
		if (!ends[i]->name || ends[i]->place != OP_ORIGINAL_ANON)
			continue;
		OP_AUTO_FREE char *jit = op_original_jit_path(original, ends[i]->tgid);
		OP_TRY(add_if_there(archive, session, jit));
	}
	return NULL;
}

static struct op_error *add_stats(struct op_archive *archive, const struct op_session *session)
{
	OP_AUTO_FREE char *top = op_format("%s/" OP_STATS_DIR, session->path);
	FTS *walk =
		top ? fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;
	OP_TRY_ALLOC(walk);
	struct op_error *err = NULL;
	for (const FTSENT *entry; !err && (entry = fts_read(walk));)
		if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
			err = add_if_there(archive, session, entry->fts_path);
	fts_close(walk);
	return err;
}

static struct op_error *mark_stacks(const struct op_profile *profile,
				    const struct op_groups *groups, struct op_u32s *needed)
{
	OP_TRY_ALLOC(op_u32s_extend(needed, OP_CUT_ROOTS + profile->stacks.nodes.count));
	OP_VECTOR_FOR_EACH(group, groups)
		if (op_image_is_original(op_profile_image_at(profile, group->key.stack)))
			needed->items[group->key.stack] = true;
	return NULL;
}

struct op_error *op_archive_originals(struct op_archive *archive,
				      const struct op_sessions *sessions,
				      struct op_profile *profile, struct op_u32s *needed)
{
	if (!sessions->originals.count)
		return NULL;
	OP_SCOPED(op_originals) originals = { 0 };
	OP_SCOPED(op_grouper) grouper = { .profile = profile };
	// Loading the profile has given the warnings.
	OP_TRY(op_originals_read(&originals, sessions, profile, NULL));
	OP_TRY(op_originals_group(&originals, &grouper));
	OP_VECTOR_FOR_EACH(original, &originals.files)
		if (original->is_selected)
			OP_TRY(add_sample_file(archive,
					       &sessions->list.items[original->place->session],
					       original));
	OP_VECTOR_FOR_EACH(session, &sessions->list)
		OP_TRY(add_stats(archive, session));
	OP_TRY(mark_stacks(profile, &profile->groups, needed));
	return mark_stacks(profile, &profile->arcs, needed);
}
