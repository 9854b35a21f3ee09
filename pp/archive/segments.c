#include "pp/archive/segments.h"

#include <inttypes.h>
#include <sys/random.h>

#include "libdb/segment_copy.h"
#include "libutil/file.h"
#include "libutil/progress.h"
#include "pp/profile/emptiness.h"
#include "pp/profile/grouper.h"
#include "pp/profile/selection.h"

struct pass {
	struct op_archive *archive;
	struct op_profile *profile;
	struct op_u32s *needed;
	struct op_id_map wanted_stacks; // Those that pass under: and not-under:.
	bool leaves_some_out;
	struct op_segment_id salt;

	struct op_segment_copy *copy; // Of the segment at hand, unless it goes as it is.
	uint64_t kept;
};

static void pass_release(struct pass *pass)
{
	op_id_map_release(&pass->wanted_stacks);
}

static struct op_error *survey(struct pass *pass)
{
	const struct op_profile *profile = pass->profile;
	uint64_t shown = 0, passing_through = 0;
	OP_VECTOR_FOR_EACH(group, &profile->groups) {
		if (op_spec_looks_at_stacks(profile->query.spec))
			OP_TRY_ALLOC(op_id_map_insert(&pass->wanted_stacks, group->key.stack));
		if (op_profile_shows_frame(profile, group->key.application, group->key.stack))
			shown += group->amount.count;
		else
			passing_through += group->amount.count;
	}
	pass->leaves_some_out = shown != profile->circumstances.recorded ||
				profile->circumstances.unread_segments ||
				op_time_range_is_given(&profile->query.spec->range);
	if (!shown)
		return op_error_advise(op_error_new(ESRCH, OP_TOO_STRICT),
				       "The selected images only call others. under:IMAGE selects "
				       "the samples in what they call.");
	if (passing_through)
		op_notify(pass->archive->notices,
			  "note: %" PRIu64 " samples in other images that the selected ones call "
			  "are left out, so the archive's call graph lacks them. under:IMAGE "
			  "keeps them.",
			  passing_through);
	if (getrandom(&pass->salt, sizeof(pass->salt), 0) != sizeof(pass->salt))
		return op_error_errno("cannot draw ids for the segments");
	return NULL;
}

static struct op_error *take_entry(void *context, const struct op_entry *entry,
				   const struct op_group_key *key)
{
	struct pass *pass = context;
	const struct op_profile *profile = pass->profile;
	if (!op_profile_shows_frame(profile, key->application, key->stack) ||
	    (op_spec_looks_at_stacks(profile->query.spec) &&
	     !op_id_map_find(&pass->wanted_stacks, key->stack)))
		return NULL;
	OP_TRY_ALLOC(op_u32s_extend(pass->needed, (size_t)key->stack + 1));
	pass->needed->items[key->stack] = true;
	pass->kept += entry->amount.count;
	return pass->copy ? op_segment_copy_add(pass->copy, *entry) : NULL;
}

static struct op_segment_id salted(struct op_segment_id id, const struct op_segment_id *salt)
{
	for (size_t i = 0; i < sizeof(id.bytes); i++)
		id.bytes[i] ^= salt->bytes[i];
	return id;
}

// Its id, and those that it replaces, are the old ones mixed with `salt`. Copies with one salt
// stand to each other as their originals do, and none is taken for a segment with other entries.
static struct op_error *begin_copy(struct op_segment_copy *copy, const struct op_segment *segment,
				   const struct op_segment_id *salt)
{
	OP_SCOPED(op_segment_ids) replaces = { 0 };
	OP_VECTOR_FOR_EACH(id, &segment->header.replaces)
		OP_TRY_ALLOC(op_segment_ids_push(&replaces, salted(*id, salt)));
	struct op_segment_header header = segment->header;
	header.id = salted(header.id, salt);
	header.replaces = replaces;
	op_segment_copy_from(copy, segment);
	return op_segment_writer_new(&header, &copy->writer);
}

static struct op_error *write_copy(struct op_segment_copy *copy, uint64_t left_out,
				   struct op_cpu_use cpu_use, int fd)
{
	const struct op_segment *segment = copy->source;
	struct op_span span = op_span_within(segment->span, segment->window);
	struct op_slice rest = { { span.end, span.end },
				 { .tallies[OP_SKIPPED_FILTERED] = left_out } };
	OP_VECTOR_FOR_EACH(slice, &segment->slices)
		OP_TRY_ALLOC(op_segment_add_slice(copy->writer, slice));
	OP_TRY_ALLOC(op_segment_add_slice(copy->writer, &rest));
	// The copy of one that lacks samples has no end, so that reports still warn of it.
	bool is_whole = (segment->is_complete || segment->is_live) && !segment->damaged_bytes;
	return op_segment_flush(copy->writer, fd, span, is_whole ? &cpu_use : NULL);
}

static struct op_error *archive_segment(struct pass *pass, const struct op_session *session,
					const struct op_session_file *from)
{
	const char *source = from->path;
	OP_AUTO(op_segment) *segment = NULL;
	OP_AUTO(op_error) *err = op_session_file_open(from, &segment);
	// Loading the profile has warned of any that is of no use.
	if (!segment)
		return err && (err->code == ENOMEM || err->code == ESTALE) ? OP_TAKE(err) : NULL;

	// One that is being written is given an end, as it would otherwise seem cut short.
	OP_SCOPED(op_segment_copy) copy = { 0 };
	bool is_rewritten = pass->leaves_some_out || segment->is_live || from->indexed->is_trimmed;
	if (is_rewritten)
		OP_TRY(begin_copy(&copy, segment,
				  pass->leaves_some_out ? &pass->salt :
							  &(struct op_segment_id){ 0 }));
	OP_SCOPED(op_grouper) grouper = { .profile = pass->profile,
					  .divert = take_entry,
					  .context = pass };
	uint64_t *recorded = &pass->profile->circumstances.recorded, earlier = *recorded;
	pass->copy = is_rewritten ? &copy : NULL;
	pass->kept = 0;
	err = op_grouper_add(&grouper, segment, session->store);
	pass->copy = NULL;
	OP_TRY(OP_TAKE(err));

	OP_AUTO_FREE char *path = op_archived_path(session, source);
	OP_TRY_ALLOC(path);
	struct op_archived_file file = { .source = source };
	if (!is_rewritten)
		return op_archive_write(pass->archive, path, file, &segment->file);
	OP_AUTO_FD int to = -1;
	OP_TRY(op_archive_create(pass->archive, path, file, &to));
	// Against the CPU time of all tasks, a choice of samples would look like a shortfall.
	struct op_cpu_use use = pass->leaves_some_out ? (struct op_cpu_use){ 0 } : segment->cpu_use;
	return to < 0 ?
		       NULL :
		       op_error_advise(write_copy(&copy, *recorded - earlier - pass->kept, use, to),
				       "Choose another output directory, or make room in it.");
}

struct op_error *op_archive_segments(struct op_archive *archive, const struct op_sessions *sessions,
				     struct op_profile *profile, struct op_u32s *needed)
{
	if (!sessions->segments.count)
		return NULL;
	OP_SCOPED(pass) pass = { .archive = archive, .profile = profile, .needed = needed };
	OP_TRY(survey(&pass));
	OP_ACTIVITY(gathering, archive->notices, .what = "Gathering the samples");
	// One with no selected sample stays too: it has its part in the duration and the losses.
	OP_VECTOR_FOR_EACH(file, &sessions->segments) {
		op_activity_reach(&gathering, file - sessions->segments.items,
				  sessions->segments.count);
		OP_TRY(archive_segment(&pass, &sessions->list.items[file->session], file));
	}
	return NULL;
}
