#include "pp/profile/timeline.h"

#include <inttypes.h>

#include "libop/quantity.h"

#define ROWS_ON_A_SCREEN 60
#define COLUMNS_IN_A_PICTURE 600
#define MOST_ROWS 1000000

static void steps_release(struct op_steps *steps)
{
	op_step_list_release(&steps->list);
	op_id_map_release(&steps->indexes);
}

void op_timeline_release(struct op_timeline *timeline)
{
	steps_release(&timeline->steps);
	steps_release(&timeline->minutes);
}

struct extent {
	uint64_t duration, cell_length, last_wall;
};

static struct extent extent_of(const struct op_sessions *sessions)
{
	struct extent extent = { .cell_length = 1 };
	uint64_t boot = 0, reached = 0; // Segments may overlap.
	OP_VECTOR_FOR_EACH(file, &sessions->segments) {
		const struct op_indexed_segment *segment = file->indexed;
		struct op_span span =
			op_span_within(segment->span, op_snap(segment->grid, file->range));
		if (!segment->is_usable || span.end <= span.start)
			continue;
		reached = segment->boot == boot ? OP_MAX(reached, span.start) : span.start;
		uint64_t added = op_period_length((struct op_period){ reached, span.end });
		extent.duration += OP_MIN(added, UINT64_MAX - extent.duration);
		extent.cell_length = OP_MAX(extent.cell_length, op_cell_length(segment->grid));
		extent.last_wall = span.wall_at_end;
		reached = OP_MAX(reached, span.end);
		boot = segment->boot;
	}
	return extent;
}

static uint64_t choose_length(struct extent extent, uint64_t most)
{
	static const uint32_t seconds[] = { 1,	 2,   5,    10,	  15,	30,    60,    120,  300,
					    600, 900, 1800, 3600, 7200, 10800, 21600, 43200 };
	for (size_t i = 0; i < OP_COUNT(seconds); i++) {
		uint64_t length = seconds[i] * OP_SECOND;
		if (length >= extent.cell_length && extent.duration / length <= most)
			return length;
	}
	return OP_DAY;
}

uint64_t op_choose_fine_step(const struct op_sessions *sessions)
{
	static const uint32_t milliseconds[] = { 100, 200, 500 };
	struct extent extent = extent_of(sessions);
	for (size_t i = 0; i < OP_COUNT(milliseconds); i++) {
		uint64_t length = milliseconds[i] * OP_MILLISECOND;
		if (length >= extent.cell_length &&
		    extent.duration / length <= COLUMNS_IN_A_PICTURE)
			return length;
	}
	return choose_length(extent, COLUMNS_IN_A_PICTURE);
}

struct op_error *op_timeline_plan(struct op_timeline *timeline, const struct op_sessions *sessions,
				  uint64_t length, const struct op_notices *notices)
{
	if (sessions->originals.count)
		return op_error_advise(
			op_error_new(ENODATA, "the original OProfile's sessions hold no times"),
			"Leave out --timeline, or record again.");
	struct extent extent = extent_of(sessions);
	length = length == OP_CHOSEN_STEP ? choose_length(extent, ROWS_ON_A_SCREEN) : length;
	if (length % extent.cell_length) {
		length += extent.cell_length - length % extent.cell_length;
		op_notify(notices,
			  "note: some of this time is kept in steps of %s, so a row is %s long.",
			  op_duration_text(extent.cell_length).text, op_duration_text(length).text);
	}
	if (extent.duration / OP_MIN(length, OP_MINUTE) > MOST_ROWS)
		return op_error_advise(op_error_new(EFBIG,
						    "%s is too long for a timeline in steps of %s",
						    op_duration_text(extent.duration).text,
						    op_duration_text(length).text),
				       "Give a longer step, or a range with since: and until:.");
	struct tm parts = { 0 };
	localtime_r(&(time_t){ (time_t)(extent.last_wall / OP_SECOND) }, &parts);
	timeline->steps =
		(struct op_steps){ .length = length, .zone = parts.tm_gmtoff * OP_SECOND };
	timeline->minutes.length = length > OP_MINUTE ? OP_MINUTE : 0;
	return NULL;
}

bool op_step_at(struct op_steps *steps, struct op_moment moment, uint32_t *ret)
{
	moment.wall -= OP_MIN((moment.wall + steps->zone) % steps->length, moment.wall);
	uint32_t *known = op_id_map_insert(&steps->indexes, op_hash_pair(moment.wall, moment.lap));
	if (!known ||
	    (!*known && !op_step_list_push(&steps->list, (struct op_step){ .start = moment })))
		return false;
	*known = *known ? *known : steps->list.count;
	*ret = *known - 1;
	return true;
}

// Deal a slice of wall time out to the steps, as load, or if it has none, as time recorded.
static struct op_error *spread(struct op_steps *steps, uint32_t lap, struct op_period wall,
			       const struct op_accounts *accounts)
{
	for (uint64_t at = wall.start; steps->length && at < wall.end;) {
		uint32_t index;
		OP_TRY_ALLOC(op_step_at(steps, (struct op_moment){ lap, at }, &index));
		if (steps->list.count > 2 * (size_t)MOST_ROWS ||
		    (wall.end - at) / steps->length > 2 * (size_t)MOST_ROWS)
			return op_error_advise(
				op_error_new(EFBIG, "the timeline has too many rows"),
				"Give a longer step, or a range with since: and until:.");
		struct op_step *step = &steps->list.items[index];
		uint64_t left = steps->length - (at + steps->zone) % steps->length;
		struct op_period part = { at, at + OP_MIN(left, wall.end - at) };
		at = part.end;
		if (!accounts) {
			step->recorded += op_period_length(part);
			continue;
		}
		struct op_slice slice = { wall, *accounts };
		op_slice_narrow(&slice, part);
		step->load.busy += slice.accounts.load.busy;
		step->load.io_wait += slice.accounts.load.io_wait;
		step->load.total += slice.accounts.load.total;
	}
	return NULL;
}

struct op_error *op_timeline_add(struct op_timeline *timeline, const struct op_segment *segment,
				 uint32_t lap)
{
	OP_VECTOR_FOR_EACH(slice, &segment->slices) {
		struct op_period wall = op_shifted(slice->time, op_wall_offset(segment->span));
		if (!slice->accounts.load.total)
			continue;
		OP_TRY(spread(&timeline->steps, lap, wall, &slice->accounts));
		OP_TRY(spread(&timeline->minutes, lap, wall, &slice->accounts));
	}
	return NULL;
}

struct op_error *op_timeline_settle(struct op_timeline *timeline, const struct op_history *history)
{
	OP_VECTOR_FOR_EACH(cover, &history->covers) {
		struct op_period wall = op_shifted(cover->time, cover->wall_offset);
		OP_TRY(spread(&timeline->steps, cover->lap, wall, NULL));
		OP_TRY(spread(&timeline->minutes, cover->lap, wall, NULL));
	}
	return NULL;
}
