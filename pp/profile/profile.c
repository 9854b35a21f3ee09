#include "pp/profile/profile.h"

#include <inttypes.h>
#include <math.h>

#include "libdb/access.h"
#include "libop/settings.h"
#include "libutil/progress.h"
#include "pp/profile/emptiness.h"
#include "pp/profile/estimates.h"
#include "pp/profile/grouper.h"
#include "pp/profile/images.h"
#include "pp/profile/jit_frames.h"
#include "pp/profile/original.h"
#include "pp/profile/thinning.h"
#include "pp/profile/waits.h"

void op_profile_release(struct op_profile *profile)
{
	op_profile_events_release(&profile->events);
	op_profile_events_release(&profile->timed_events);
	op_profile_images_release(&profile->images);
	op_builds_release(&profile->builds);
	op_profile_tasks_release(&profile->tasks);
	op_hosts_release(&profile->hosts);
	op_u32s_release(&profile->task_hosts);
	op_clock_steps_release(&profile->clock_steps);
	op_stack_table_release(&profile->stacks);
	op_groups_release(&profile->groups);
	op_groups_release(&profile->arcs);
	op_recordings_release(&profile->recordings);
	op_history_release(&profile->history);
	op_timeline_release(&profile->timeline);
	op_jit_logs_release(&profile->jit);
	op_columns_release(&profile->columns);
	op_strings_release(&profile->strings);
	op_name_map_release(&profile->image_ids);
	op_name_map_release(&profile->build_ids);
}

// *ret stays NULL for a segment that is of no use. One that could be of use elsewhere is an error.
static struct op_error *open_segment(const struct op_session_file *file,
				     const struct op_notices *notices, size_t *unusable,
				     struct op_segment **ret)
{
	OP_AUTO(op_error) *err = op_session_file_open(file, ret);
	if (!err || err->code == EAGAIN)
		return NULL;
	if (err->code == EPROTONOSUPPORT || err->code == EACCES || err->code == ENOMEM ||
	    err->code == ESTALE)
		return op_advise_on_access(OP_TAKE(err));
	++*unusable;
	op_notify_error(notices, op_error_advise(OP_TAKE(err), "It is left out."));
	return NULL;
}

// A default count differs a little from run to run. Its mean is what is printed, and selected.
static bool add_event(struct op_profile *profile, const struct op_event *event, struct op_span span)
{
	double duration = op_seconds(span.end - span.start + 1);
	OP_VECTOR_FOR_EACH(known, &profile->events) {
		if (!op_event_same(&known->event, event))
			continue;
		known->duration += duration;
		double shift = ((double)event->count - (double)known->event.count) * duration /
			       known->duration;
		known->event.count += fabs(shift) < (double)INT64_MAX ? (int64_t)shift : 0;
		return true;
	}
	return op_profile_events_push(
		&profile->events,
		(struct op_profile_event){ .event = *event, .duration = duration });
}

static int compare_events(const void *left, const void *right)
{
	const struct op_event *a = &((const struct op_profile_event *)left)->event,
			      *b = &((const struct op_profile_event *)right)->event;
	int order = OP_COMPARE(a->unit_mask, b->unit_mask);
	order = order ? order : strcmp(a->name, b->name);
	order = order ? order : strcmp(a->mask_name, b->mask_name);
	order = order ? order : OP_COMPARE(a->count, b->count);
	return order ? order : OP_COMPARE(b->kernel, a->kernel);
}

// The selection depends on the events and the default view.
static struct op_error *survey(struct op_profile *profile, const struct op_sessions *sessions,
			       struct op_id_map *unread)
{
	OP_VECTOR_FOR_EACH(file, &sessions->segments) {
		struct op_segment_header header;
		if (!file->indexed->is_usable)
			continue;
		OP_TRY(op_indexed_segment_header(file->indexed, &header));
		op_segment_ids_release(&header.replaces);
		const struct op_recording *recording = &header.recording;
		if (!op_query_reads(&profile->query, recording)) {
			OP_TRY_ALLOC(op_id_map_insert(unread, file - sessions->segments.items));
			profile->circumstances.unread_segments++;
			continue;
		}
		if ((!op_is_all_time(file->range) || profile->query.timeline_step) &&
		    strcmp(recording->source, OP_FOLDED_SOURCE) == 0)
			return op_error_advise(op_error_new(ENODATA, "folded stacks hold no times"),
					       "Leave out since:, until: and --timeline.");
		for (size_t i = 0; i < recording->events.count; i++)
			OP_TRY_ALLOC(add_event(profile, &recording->events.items[i],
					       file->indexed->span));
		OP_TRY_ALLOC(op_recordings_note(&profile->recordings, file, recording));
		profile->circumstances.newest = *recording;
	}
	return op_require_waits(profile);
}

static void settle_separation(struct op_profile *profile)
{
	struct op_query *query = &profile->query;
	profile->separation = query->has_separation ? query->separation :
						      profile->circumstances.newest.separation;
	if (query->split == OP_SPLIT_NOTHING)
		return;
	if ((profile->separation & OP_SEPARATE_THREAD) && !(query->merge & OP_MERGE_TGID))
		query->grouping |=
			query->merge & OP_MERGE_TID ? OP_BY_TGID : OP_BY_TGID | OP_BY_TID;
	if ((profile->separation & OP_SEPARATE_CPU) && !(query->merge & OP_MERGE_CPU))
		query->grouping |= OP_BY_CPU;
}

static void note_segment(struct op_circumstances *circumstances, const struct op_segment *segment,
			 const char *path, const struct op_notices *notices)
{
	struct op_period wall = op_overlap(op_wall_period(segment->span), segment->window);
	bool is_incomplete = !segment->is_complete && !segment->is_live;
	circumstances->first_wall =
		circumstances->segments++ ? circumstances->first_wall : wall.start;
	circumstances->last_wall = wall.end;
	circumstances->live += segment->is_live && !segment->is_complete;
	circumstances->lacks_nmi |= !segment->header.recording.by_nmi &&
				    !op_recording_is_of_waits(&segment->header.recording);
	circumstances->incomplete += is_incomplete;
	circumstances->damaged += segment->damaged_bytes > 0;
	if (segment->damaged_bytes)
		op_notify(notices,
			  "warning: %s is damaged or cut short: %zu of its %zu bytes are unusable, "
			  "and any samples in them are missing.",
			  path, segment->damaged_bytes, segment->file.size);
	else if (is_incomplete)
		op_notify(notices,
			  "warning: %s is incomplete: its recorder was killed or could not write, "
			  "or the file was cut. Samples after %s are missing.",
			  path, op_date_of(segment->span.wall_at_end).text);
}

static struct op_error *read_segments(struct op_grouper *grouper,
				      const struct op_sessions *sessions,
				      const struct op_id_map *unread,
				      const struct op_notices *notices)
{
	struct op_profile *profile = grouper->profile;
	OP_ACTIVITY(reading, notices, .what = "Reading the samples");
	size_t begun = 0;
	OP_VECTOR_FOR_EACH(file, &sessions->segments) {
		if (op_id_map_find(unread, file - sessions->segments.items))
			continue;
		// With one segment, there is no telling how far the work is.
		size_t total = sessions->segments.count - unread->count;
		op_activity_reach(&reading, begun++, total > 1 ? total : 0);
		OP_AUTO(op_segment) *segment = NULL;
		OP_TRY(open_segment(file, notices, &profile->circumstances.damaged, &segment));
		// One that had only just been made is left for the next report.
		if (!segment || !file->indexed->is_usable)
			continue;
		grouper->lap = file->indexed->lap;
		OP_TRY(op_grouper_add(grouper, segment, sessions->list.items[file->session].store));
		OP_TRY(op_history_add(&profile->history, file, segment));
		OP_TRY(op_timeline_add(&profile->timeline, segment, grouper->lap));
		OP_TRY(op_thin_stacks(grouper));
		note_segment(&profile->circumstances, segment, file->path, notices);
	}
	OP_TRY(op_history_settle(&profile->history, sessions));
	profile->circumstances.duration = op_history_duration(&profile->history);
	OP_TRY(op_timeline_settle(&profile->timeline, &profile->history));
	bool has_range = op_time_range_is_given(&sessions->range);
	if (has_range && !profile->circumstances.duration && !profile->circumstances.recorded)
		return op_explain_empty_range(&profile->history, sessions);
	if (has_range || profile->query.timeline_step)
		op_history_tell(&profile->history, !profile->query.timeline_step, notices);
	return NULL;
}

bool op_profile_has_stacks(const struct op_profile *profile)
{
	OP_VECTOR_FOR_EACH(group, &profile->groups)
		if (group->key.cut != OP_CUT_NOT_RECORDED)
			return true;
	return false;
}

void op_groups_compact(struct op_groups *groups)
{
	size_t kept = 0;
	OP_VECTOR_FOR_EACH(group, groups)
		if (group->amount.count)
			groups->items[kept++] = *group;
	groups->count = kept;
}

struct op_error *op_profile_load(struct op_profile *profile, const struct op_sessions *sessions,
				 const struct op_query *query, const struct op_notices *notices)
{
	profile->query = *query;
	profile->query.grouping |= query->estimates ? OP_BY_EVENT | OP_BY_RUN : 0;
	OP_SCOPED(op_originals) originals = { 0 };
	OP_TRY(op_originals_read(&originals, sessions, profile, notices));
	OP_VECTOR_FOR_EACH(original, &originals.files) {
		struct op_event event = op_original_event(original);
		OP_TRY_ALLOC(add_event(profile, &event, (struct op_span){ 0 }));
	}
	OP_SCOPED(op_id_map) unread = { 0 };
	OP_TRY(survey(profile, sessions, &unread));
	op_profile_events_sort(&profile->events, compare_events);
	settle_separation(profile);
	if (query->timeline_step)
		OP_TRY(op_timeline_plan(&profile->timeline, sessions, query->timeline_step,
					notices));
	profile->clock_steps.length = query->clock_step == OP_CHOSEN_STEP ?
					      op_choose_fine_step(sessions) :
					      query->clock_step;
	OP_TRY_ALLOC(op_recordings_settle(&profile->recordings, originals.files.count,
					  profile->events.count, OP_MAX(query->parts, 1)));

	OP_SCOPED(op_grouper) grouper = { .profile = profile };
	OP_TRY(op_originals_group(&originals, &grouper));
	OP_TRY(read_segments(&grouper, sessions, &unread, notices));
	if (profile->thinned_below)
		op_notify(notices,
			  "warning: there are too many distinct stacks to hold, so those with "
			  "under %" PRIu64 " samples were thinned out at random. Self counts are "
			  "exact, and callers' are estimates. "
			  "A shorter range, with since: and until:, is exact.",
			  profile->thinned_below);
	if (!profile->groups.count && !profile->arcs.count)
		return op_explain_emptiness(profile);
	if (query->estimates)
		OP_TRY(op_profile_estimate(profile, notices));
	OP_VECTOR_FOR_EACH(each, &profile->events)
		if (each->time.enabled)
			OP_TRY_ALLOC(op_profile_events_push(&profile->timed_events, *each));
	return op_profile_name_builds(profile);
}
