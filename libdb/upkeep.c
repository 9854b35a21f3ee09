#include "libdb/upkeep_private.h"

#include <sys/statvfs.h>

#include "libdb/index_cache.h"
#include "libutil/file.h"

#define MOST_SOURCE_BYTES (64 * OP_MIB)
// A query decodes the stacks of all the block before its range.
#define BLOCK_LENGTH OP_HOUR
#define MOST_SOURCES 1000
#define LONGEST_JOINED_GAP (OP_SECOND / 20)

void op_upkeep_release(struct op_upkeep *upkeep)
{
	op_strings_release(&upkeep->in_use);
	op_strings_release(&upkeep->notes);
	op_image_uses_release(&upkeep->uses);
	op_id_map_release(&upkeep->unfit);
}

static void op_upkeep_survey_release(struct op_upkeep_survey *survey)
{
	op_close(&survey->session);
	op_segment_index_release(&survey->index);
	op_u64s_release(&survey->ages);
}

// A wrong clock must not make samples old. So within a boot, ages go by the uptime; and the time
// that the machine was down is the least that any clock of the later boot gives.
static struct op_error *find_ages(struct op_upkeep_survey *survey, struct op_present now)
{
	const struct op_indexed_segments *segments = &survey->index.segments;
	OP_TRY_ALLOC(op_u64s_extend(&survey->ages, segments->count));
	uint64_t boot = now.boot;
	// Wide, since a segment may state any times.
	__int128 age_of_boot = (int64_t)(now.time + now.slept), age = 0;
	__int128 wall_at_boot = (int64_t)now.wall - age_of_boot;
	for (size_t i = segments->count; i--;) {
		const struct op_indexed_segment *segment = &segments->items[i];
		__int128 uptime = (int64_t)(segment->span.end + segment->slept),
			 wall = (int64_t)segment->span.wall_at_end;
		if (op_segment_counts(segment) && segment->boot != boot) {
			age_of_boot = OP_MAX(age_of_boot + wall_at_boot - wall, age) + uptime;
			wall_at_boot = wall - uptime;
			boot = segment->boot;
		}
		if (op_segment_counts(segment)) {
			wall_at_boot = OP_MIN(wall_at_boot, wall - uptime);
			age = OP_MAX(age_of_boot - uptime, 0);
		}
		survey->ages.items[i] = OP_MIN(age, INT64_MAX);
	}
	return NULL;
}

// What a roll-up that was killed has left.
static void finish_roll_ups(const struct op_upkeep_survey *survey)
{
	unlinkat(survey->session, OP_SESSION_DRAFT, 0);
	OP_VECTOR_FOR_EACH(segment, &survey->index.segments)
		if (segment->is_replaced && fsync(survey->session) == 0)
			unlinkat(survey->session, segment->name, 0);
}

// What a segment is due to be rolled up into. Segments are dropped whole, so --keep shortens it.
struct target {
	uint64_t grain; // 0 if it is not due.
	uint64_t block;
};

static struct target target_of(const struct op_upkeep *upkeep,
			       const struct op_indexed_segment *segment, uint64_t age)
{
	static const struct {
		uint64_t age, grain;
	} stages[] = { { OP_AGE_FOR_MINUTES, OP_MINUTE }, { OP_AGE_FOR_SECONDS, OP_SECOND } };
	uint64_t length = upkeep->keep.age ? OP_MIN(BLOCK_LENGTH, upkeep->keep.age / 8) :
					     BLOCK_LENGTH,
		 last = segment->span.end - 1;
	if (!op_segment_counts(segment) || !segment->is_complete || !segment->may_roll_up ||
	    segment->is_trimmed || op_id_map_find(&upkeep->unfit, op_segment_key(&segment->id)))
		return (struct target){ 0 };
	for (size_t i = 0; i < OP_COUNT(stages); i++) {
		// It waits for the last of its block.
		if (op_cell_length(segment->grid) < stages[i].grain &&
		    age >= stages[i].age + (length - last % length))
			return (struct target){ stages[i].grain, last / length };
	}
	return (struct target){ 0 };
}

static bool goes_on(const struct op_indexed_segment *first, uint64_t end,
		    const struct op_indexed_segment *next)
{
	return next->span.start < end + LONGEST_JOINED_GAP &&
	       !op_clocks_differ(next->grid.offset, first->grid.offset) &&
	       !op_clocks_differ(next->slept, first->slept);
}

static struct op_error *choose_sources(const struct op_upkeep *upkeep,
				       const struct op_upkeep_survey *survey,
				       struct op_roll_up *job)
{
	uint64_t room = upkeep->keep.size ? OP_MIN(upkeep->keep.size / 16, MOST_SOURCE_BYTES) :
					    MOST_SOURCE_BYTES;
	uint64_t block = 0, end = 0;
	for (size_t i = 0; i < survey->ages.count && job->sources.count < MOST_SOURCES; i++) {
		const struct op_indexed_segment *segment = &survey->index.segments.items[i];
		struct target target = target_of(upkeep, segment, survey->ages.items[i]);
		if (!target.grain ||
		    (job->sources.count && segment->kind != job->sources.items[0]->kind))
			continue;
		if (job->sources.count &&
		    (target.grain != job->grain || target.block != block || segment->size > room ||
		     !goes_on(job->sources.items[0], end, segment)))
			break;
		OP_TRY_ALLOC(op_segment_list_push(&job->sources, segment));
		job->grain = target.grain;
		block = target.block;
		end = OP_MAX(end, segment->span.end);
		room -= OP_MIN(room, segment->size);
	}
	return NULL;
}

static struct op_error *roll_up_oldest(struct op_upkeep *upkeep,
				       const struct op_upkeep_survey *survey)
{
	struct op_roll_up job = { .dir = upkeep->dir,
				  .session = survey->session,
				  .is_cancelled = &upkeep->is_cancelled };
	OP_AUTO(op_error) *err = choose_sources(upkeep, survey, &job);
	OP_SCOPED(op_segment_list) sources = job.sources;
	if (err || !sources.count)
		return OP_TAKE(err);
	size_t taken;
	OP_TRY(op_error_advise(
		op_error_within(op_roll_up(&job, &taken), "cannot roll up old samples"),
		"They stay as they are. Check the disk's free space."));
	OP_TRY_ALLOC(taken ||
		     op_id_map_insert(&upkeep->unfit, op_segment_key(&sources.items[0]->id)));
	upkeep->has_more = true;
	return NULL;
}

static struct op_error *renew_index_cache(const struct op_upkeep *upkeep,
					  const struct op_upkeep_survey *survey)
{
	OP_SCOPED(op_buffer) old = { 0 };
	OP_SCOPED(op_buffer) new = { 0 };
	OP_AUTO_FD int fd = -1;
	OP_TRY(op_index_cache_encode(&survey->index, &new));
	op_error_free(op_read_file(survey->session, OP_INDEX_CACHE, new.size, &old));
	if (!new.size || (old.size == new.size &&memcmp(old.data, new.data, new.size) == 0))
		return NULL;
	OP_TRY(op_session_dir_new_draft(upkeep->dir, survey->session, &fd));
	if (!op_write_all(fd, new.data, new.size) ||
	    renameat(survey->session, OP_SESSION_DRAFT, survey->session, OP_INDEX_CACHE))
		return op_error_errno("cannot write the session's index");
	return NULL;
}

// Any user can have files copied, even sparse ones that cost them nothing. So the store may grow
// only until it is as large as the space that it leaves free.
static uint64_t room_on_disk(int dir)
{
	struct statvfs disk;
	if (fstatvfs(dir, &disk) || !disk.f_blocks)
		return UINT64_MAX;
	uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;
	OP_AUTO_FD int store = openat(dir, OP_IMAGES_DIR, O_PATH | O_CLOEXEC | O_NOFOLLOW);
	OP_SCOPED(op_strings) names = { 0 };
	op_error_free(op_list_directory(store, ".", &names));
	OP_VECTOR_FOR_EACH(name, &names.list) {
		struct stat status;
		if (fstatat(store, *name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			room -= OP_MIN(room, op_size_on_disk(&status));
	}
	return room / 2;
}

struct op_image_room op_survey_room_for_images(const struct op_session_dir *dir,
					       struct op_keep keep)
{
	op_image_budget_begin_survey(op_session_dir_budget(dir));
	uint64_t room = keep.size ? keep.size / 4 * 3 : UINT64_MAX; // The rest is for samples.
	return (struct op_image_room){ room, room, room_on_disk(op_session_dir_fd(dir)) };
}

struct op_error *op_upkeep_pass(struct op_upkeep *upkeep)
{
	upkeep->has_more = upkeep->needs_new_segment = false;
	upkeep->room_for_images = op_survey_room_for_images(upkeep->dir, upkeep->keep);
	op_strings_release(&upkeep->notes);
	OP_SCOPED(op_upkeep_survey) survey = { .session = op_session_dir_find(upkeep->dir,
									      OP_CURRENT_SESSION) };
	if (survey.session < 0)
		return NULL;
	OP_SCOPED(op_strings) names = { 0 };
	OP_TRY(op_segment_index_add(&survey.index, survey.session, ".", 0, &names));
	OP_TRY(op_segment_index_settle(&survey.index));
	OP_TRY(find_ages(&survey, upkeep->now));
	finish_roll_ups(&survey);
	if (upkeep->keep.size || upkeep->keep.age)
		OP_TRY(op_trim_session(upkeep, &survey, &upkeep->has_more));
	if (!upkeep->has_more)
		OP_TRY(roll_up_oldest(upkeep, &survey));
	return upkeep->has_more ? NULL : renew_index_cache(upkeep, &survey);
}
