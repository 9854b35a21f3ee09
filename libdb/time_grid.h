// How finely a segment tells the times of its entries. Each falls in one cell: its step, or after
// a roll-up, a second or a minute of the wall clock. A range takes the cells whose middles it
// holds.
#pragma once

#include "libdb/slice.h"

struct op_grid {
	uint64_t step_length, grain; // As in the header.
	uint64_t offset;	     // From monotonic to wall time.
};

static inline uint64_t op_cell_length(struct op_grid grid)
{
	return grid.grain ? grid.grain : grid.step_length;
}

/** The wall time at which the step's cell starts. */
static inline uint64_t op_cell_start(struct op_grid grid, uint64_t step)
{
	uint64_t start = step * grid.step_length + grid.offset;
	return grid.grain ? (start + grid.step_length / 2) / grid.grain * grid.grain : start;
}

/** The start of the first cell whose middle is not before `wall`. */
static inline uint64_t op_snap_time(struct op_grid grid, uint64_t wall)
{
	uint64_t length = op_cell_length(grid), last = wall + (length - 1) / 2;
	if (!length || wall < length || wall > INT64_MAX || length > INT64_MAX / 2)
		return wall;
	// Steps count from the boot, which may be after `wall`, or before 1970.
	int64_t past = (int64_t)(last - (grid.grain ? 0 : grid.offset)) % (int64_t)length;
	return last - (past < 0 ? past + length : (uint64_t)past);
}

static inline struct op_period op_snap(struct op_grid grid, struct op_period wall)
{
	return (struct op_period){ op_snap_time(grid, wall.start), op_snap_time(grid, wall.end) };
}

/** The monotonic times of `span` at which entries of the snapped `window` can have been taken. */
static inline bool op_window_reaches(struct op_grid grid, struct op_period window,
				     struct op_span span, struct op_period *ret)
{
	struct op_period own = op_wall_period(span);
	// A step lies across the edge of a cell.
	uint64_t slack = grid.grain ? grid.step_length : 0;
	window.start -= OP_MIN(window.start, slack);
	window.end += OP_MIN(UINT64_MAX - window.end, slack);
	*ret = op_shifted(op_overlap(own, window), -grid.offset);
	return window.start <= own.end && window.end > own.start;
}
