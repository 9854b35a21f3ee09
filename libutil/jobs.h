// Work that may block for ever, done on other threads, with a time limit.
// One thread owns the pool: it alone submits, collects and frees. Each user's jobs have a queue and
// a number of workers of their own, so those that hang hold up no other user's.
#pragma once

#include <sys/queue.h>

#include "libutil/error.h"

struct op_job;

struct op_job_ops {
	/** On a worker. It may outlive its pool, so it touches only what the job owns. */
	void (*run)(struct op_job *job);
	/**
	 * On the owner, once. If `timed_out`, run() may still be writing its results, and this
	 * must not call into the pool.
	 */
	void (*finish)(struct op_job *job, bool timed_out);
	/**
	 * On either thread, last of all. It must not block, and close() may on a FUSE file that is
	 * not O_PATH.
	 */
	void (*free)(struct op_job *job);
};

/** Embed this in the job's own struct, and set `ops` and `uid`. */
struct op_job {
	const struct op_job_ops *ops;
	uint32_t uid; // For whose process it is done.
	TAILQ_ENTRY(op_job) link;
	uint64_t submitted;
	bool abandoned;
};

struct op_jobs;

/** A job times out `time_limit` nanoseconds after it was submitted, or after a long pause in
 * collecting. */
struct op_error *op_jobs_new(uint64_t time_limit, struct op_jobs **ret);
/** Time out whatever is unfinished, without waiting for it. Accepts NULL. */
void op_jobs_free(struct op_jobs *jobs);

/** Readable when there is something to collect. */
int op_jobs_fd(const struct op_jobs *jobs);
/** Whether so many of the user's jobs are queued that their descriptors could leave us none. */
bool op_jobs_are_crowded(struct op_jobs *jobs, uint32_t uid);
/** Takes the job. */
void op_jobs_submit(struct op_jobs *jobs, struct op_job *job);
/** Finish the jobs that are done or late. Call it often: it also replaces stuck workers. */
void op_jobs_collect(struct op_jobs *jobs);
/** Whether a job submitted by `time`, on CLOCK_MONOTONIC, has yet to finish. */
bool op_jobs_pending(struct op_jobs *jobs, uint64_t time);
