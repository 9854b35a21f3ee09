// How a library tells what it is busy with. Whoever gave the notices decides whether to show that.
#pragma once

#include <stdatomic.h>

#include "libutil/notice.h"

/**
 * A piece of work that may take long. Activities nest, on one thread, and the innermost is shown.
 * Nothing but notices may reach the terminal while one is open, unless a hidden one is too.
 */
struct op_activity {
	const char *what;    // As in "Reading the symbols of".
	const char *subject; // Follows `what`, and may be anyone's text. Borrowed, or NULL.
	bool counts_bytes;
	bool is_hidden; // So are those within it.

	// Another thread may read these. A total of 0 is unknown.
	_Atomic uint64_t done, total;

	const struct op_notices *notices;
	struct op_activity *outer; // For the watcher to use.
};

/** Declare an activity that lasts to the end of the scope. `heard_by` may be NULL. */
#define OP_ACTIVITY(name, heard_by, ...)                                      \
	OP_SCOPED(op_activity) name = { .notices = (heard_by), __VA_ARGS__ }; \
	op_activity_tell(&(name), true)

/** The same for writing to `out`. It is hidden if that may lead to the screen, as a pipe may. */
#define OP_WRITING_ACTIVITY(name, heard_by, out, text) \
	OP_ACTIVITY(name, heard_by, .what = (text), .is_hidden = op_may_reach_screen(out))

/** As OP_WRITING_ACTIVITY, for the file at `path`, which need not exist. */
#define OP_SAVING_ACTIVITY(name, heard_by, path)                          \
	OP_ACTIVITY(name, heard_by, .what = "Writing", .subject = (path), \
		    .is_hidden = op_path_may_reach_screen(path))

bool op_may_reach_screen(FILE *out);
bool op_path_may_reach_screen(const char *path);
void op_activity_tell(struct op_activity *activity, bool is_open);

static inline void op_activity_release(struct op_activity *activity)
{
	op_activity_tell(activity, false);
}

/** Two plain stores, so a hot loop may call it. */
static inline void op_activity_reach(struct op_activity *activity, uint64_t done, uint64_t total)
{
	atomic_store_explicit(&activity->done, done, memory_order_relaxed);
	atomic_store_explicit(&activity->total, total, memory_order_relaxed);
}

/** One more of the total is done. After the last, what the scope does next has no known end. */
static inline void op_activity_step(struct op_activity *activity)
{
	uint64_t done = atomic_load_explicit(&activity->done, memory_order_relaxed) + 1,
		 total = atomic_load_explicit(&activity->total, memory_order_relaxed);
	op_activity_reach(activity, done, done < total ? total : 0);
}

/** One printable line of at most `columns`, for work that has taken `elapsed` nanoseconds. */
void op_activity_print(FILE *out, const struct op_activity *activity, uint64_t elapsed,
		       size_t columns);
