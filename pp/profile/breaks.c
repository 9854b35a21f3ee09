#include "pp/profile/breaks.h"

#include "libop/quantity.h"

#define LEAST_GAP (OP_SECOND / 20)
// A recorder is always this far behind.
#define USUAL_DELAY (3 * OP_SECOND)
#define DIED "the recorder was killed or could not write"

// Takes `text`.
static struct op_error *add_break(struct op_history *history, struct op_moment from, char *text)
{
	struct op_break added = { from, text ? op_strings_keep(&history->strings, text) : NULL };
	free(text);
	OP_TRY_ALLOC(added.text && op_breaks_push(&history->breaks, added));
	return NULL;
}

static struct op_error *add_gap(struct op_history *history, uint32_t lap, struct op_period wall,
				const char *cause)
{
	if (op_period_length(wall) < LEAST_GAP)
		return NULL;
	return add_break(history, (struct op_moment){ lap, wall.start },
			 op_format("a gap of %s, from %s to %s: %s.",
				   op_duration_text(op_period_length(wall)).text,
				   op_nearest_date(wall.start).text, op_nearest_date(wall.end).text,
				   cause));
}

struct op_error *op_find_damage(struct op_history *history,
				const struct op_indexed_segment *indexed,
				const struct op_segment *segment)
{
	const char *cause = "a segment is damaged";
	struct op_period rest = op_overlap(op_wall_period(segment->span), segment->window);
	OP_VECTOR_FOR_EACH(slice, &segment->slices) {
		struct op_period wall = op_shifted(slice->time, op_wall_offset(segment->span));
		OP_TRY(add_gap(history, indexed->lap, (struct op_period){ rest.start, wall.start },
			       cause));
		rest.start = OP_MAX(rest.start, wall.end);
	}
	return add_gap(history, indexed->lap, rest, cause);
}

static bool slept_between(const struct op_indexed_segment *before,
			  const struct op_indexed_segment *after)
{
	return after->slept > before->slept && op_clocks_differ(after->slept, before->slept);
}

static const char *cause_of_gap(const struct op_indexed_segment *before,
				const struct op_indexed_segment *after)
{
	if (before->boot != after->boot)
		return before->is_complete ? "sampling was stopped, and the machine rebooted" :
					     "the machine went down while it was sampled";
	if (!before->is_complete && !before->is_live)
		return DIED;
	if (!slept_between(before, after))
		return "sampling was off";
	return after->span.start > before->span.end + USUAL_DELAY ?
		       "sampling was off, and the machine was suspended" :
		       "the machine was suspended";
}

static struct op_error *add_clock_step(struct op_history *history, uint32_t lap,
				       struct op_period step, bool is_reboot)
{
	bool is_back = step.end < step.start;
	uint64_t size = is_back ? step.start - step.end : step.end - step.start;
	return add_break(
		history, (struct op_moment){ lap, step.start },
		op_format("a step of the clock%s, %s by %s, from %s to %s: %s.",
			  is_reboot ? " at a reboot" : "", is_back ? "back" : "forward",
			  op_duration_text(size).text, op_nearest_date(step.start).text,
			  op_nearest_date(step.end).text,
			  is_back ? "the times between came twice" : "no time passed in it"));
}

static bool holds(struct op_period period, uint64_t time)
{
	return time > period.start && time < period.end;
}

// A step over the whole range, as from 1970 to the present, is seldom of interest.
static bool matters(const struct op_history *history, uint32_t lap, struct op_period step,
		    struct op_period old_range, struct op_period new_range)
{
	const struct op_covers *covers = &history->covers;
	if (holds(old_range, step.start) || holds(new_range, step.end))
		return true;
	if (!covers->count)
		return !history->was_rounded && step.start < old_range.end &&
		       step.end > new_range.start;
	return step.end < step.start && covers->items[0].lap <= lap &&
	       lap < covers->items[covers->count - 1].lap;
}

static struct op_error *look_between(struct op_history *history, const struct op_time_range *range,
				     const struct op_indexed_segment *before,
				     const struct op_indexed_segment *after)
{
	struct op_period old_range = op_range_on_clock_of(before, range),
			 new_range = op_range_on_clock_of(after, range);
	uint64_t stop = before->span.wall_at_end, start = op_wall_period(after->span).start;
	// Where the clock was set within a gap is not known. It is taken to be at the end.
	uint64_t step = before->correction - after->correction, by_old_clock = start - step;
	bool is_reboot = before->boot != after->boot;
	if (is_reboot)
		by_old_clock = OP_MAX(start, stop);
	else if (!op_clocks_differ(step, 0))
		by_old_clock = start;
	bool is_gap = is_reboot || slept_between(before, after) ||
		      after->span.start >= before->span.end + LEAST_GAP;
	struct op_period gap = op_overlap((struct op_period){ stop, by_old_clock }, old_range);
	if (is_reboot)
		gap.end = OP_MIN(by_old_clock, new_range.end);
	if (is_gap)
		OP_TRY(add_gap(history, before->lap, gap, cause_of_gap(before, after)));

	struct op_period jump = { by_old_clock, start };
	return by_old_clock != start && matters(history, before->lap, jump, old_range, new_range) ?
		       add_clock_step(history, before->lap, jump, is_reboot) :
		       NULL;
}

static struct op_error *look_before(struct op_history *history, const struct op_sessions *sessions,
				    const struct op_indexed_segment *first)
{
	struct op_period before = { 0, op_wall_period(first->span).start };
	if (!sessions->range.since.is_given)
		return NULL;
	return add_gap(
		history, 0, op_overlap(before, op_range_on_clock_of(first, &sessions->range)),
		sessions->index.was_trimmed ? "older samples were dropped, by opcontrol --keep" :
					      "the recording had not begun");
}

static struct op_error *look_after(struct op_history *history, const struct op_sessions *sessions,
				   const struct op_indexed_segment *last)
{
	struct op_period after = { last->span.wall_at_end, op_now(CLOCK_REALTIME) };
	if (!op_time_range_is_given(&sessions->range) ||
	    (last->is_live && op_period_length(after) < USUAL_DELAY))
		return NULL;
	return add_gap(history, last->lap,
		       op_overlap(after, op_range_on_clock_of(last, &sessions->range)),
		       last->is_live	 ? "the recorder has not written it yet" :
		       last->is_complete ? "the recording had ended" :
					   DIED);
}

struct op_error *op_find_breaks(struct op_history *history, const struct op_sessions *sessions)
{
	const struct op_indexed_segment *furthest = NULL; // Segments may overlap.
	OP_VECTOR_FOR_EACH(segment, &sessions->index.segments) {
		if (!op_segment_counts(segment))
			continue;
		OP_TRY(furthest ? look_between(history, &sessions->range, furthest, segment) :
				  look_before(history, sessions, segment));
		if (!furthest || furthest->boot != segment->boot ||
		    segment->span.end >= furthest->span.end)
			furthest = segment;
	}
	return furthest ? look_after(history, sessions, furthest) : NULL;
}
