// Stretches of time, and the accounts that belong to them.
#pragma once

#include "libdb/model.h"
#include "libutil/clock.h"

// A smaller change of the wall clock against the monotonic one is taken for noise.
#define OP_LEAST_CLOCK_STEP (OP_SECOND / 2)

#define OP_MOST_SLICES 65536 // In one chunk.

/** From `start`, and up to but without `end`. */
struct op_period {
	uint64_t start, end;
};
#define OP_ALL_TIME ((struct op_period){ 0, UINT64_MAX })
#define OP_NO_TIME ((struct op_period){ UINT64_MAX, 0 })

struct op_slice {
	struct op_period time; // Monotonic.
	struct op_accounts accounts;
};
OP_DEFINE_VECTOR(op_slices, struct op_slice)

static inline bool op_is_all_time(struct op_period period)
{
	return !period.start && period.end == UINT64_MAX;
}

static inline uint64_t op_period_length(struct op_period period)
{
	return period.end > period.start ? period.end - period.start : 0;
}

static inline struct op_period op_overlap(struct op_period a, struct op_period b)
{
	return (struct op_period){ OP_MAX(a.start, b.start), OP_MIN(a.end, b.end) };
}

/** The shortest that holds both. */
static inline struct op_period op_hull(struct op_period a, struct op_period b)
{
	return (struct op_period){ OP_MIN(a.start, b.start), OP_MAX(a.end, b.end) };
}

/** What to add to a monotonic time to get the wall time, modulo 2^64. */
static inline uint64_t op_wall_offset(struct op_span span)
{
	return span.wall_at_end - span.end;
}

static inline struct op_period op_shifted(struct op_period period, uint64_t offset)
{
	return (struct op_period){ period.start + offset, period.end + offset };
}

static inline struct op_period op_wall_period(struct op_span span)
{
	return op_shifted((struct op_period){ span.start, span.end }, op_wall_offset(span));
}

/** The part of `span` at these wall times. */
static inline struct op_span op_span_within(struct op_span span, struct op_period window)
{
	if (op_is_all_time(window))
		return span;
	uint64_t offset = op_wall_offset(span);
	struct op_period wall = op_overlap(op_wall_period(span), window);
	wall.start = OP_MIN(wall.start, span.wall_at_end);
	wall.end = OP_MAX(wall.start, wall.end);
	return (struct op_span){ wall.start - offset, wall.end - offset, wall.end };
}

static inline bool op_clocks_differ(uint64_t offset, uint64_t other)
{
	return OP_MIN(offset - other, other - offset) >= OP_LEAST_CLOCK_STEP;
}

/** For how long this machine has been suspended since it booted. */
uint64_t op_time_asleep(void);

void op_accounts_add(struct op_accounts *sum, const struct op_accounts *part);
/** Cut it down to `part`, with accounts in proportion. Parts that meet add up to the whole. */
void op_slice_narrow(struct op_slice *slice, struct op_period part);

/** The end of an entries chunk that starts at `start`: its load, and any finer slices. */
void op_encode_slices(struct op_buffer *out, const struct op_load *load,
		      const struct op_slices *slices, uint64_t start, size_t events);
/** Replaces the contents of `slices`. False when out of memory. */
OP_MUST_CHECK bool op_decode_slices(struct op_cursor *in, struct op_load *load,
				    struct op_slices *slices, uint64_t start, size_t events);
