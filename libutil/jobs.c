#include "libutil/jobs.h"

#include <sys/eventfd.h>

#include "libutil/clock.h"
#include "libutil/signals.h"
#include "libutil/user_share.h"

#define WORKERS_FOR_A_SHARE 16
// A job holds up to two descriptors, and a recorder has several pools.
#define DESCRIPTORS_FOR_A_JOB 16
// A job that has queued this long is behind a slow one, and gets a worker of its own.
#define QUEUE_PATIENCE (20 * OP_MILLISECOND)

TAILQ_HEAD(job_list, op_job);

struct share {
	struct job_list queued;
	size_t queued_count;
	unsigned int busy_workers; // Those whose jobs have timed out, too.
};

struct op_jobs {
	uint64_t time_limit;
	size_t most_queued;
	int done_fd;
	// The owner's alone.
	size_t unfinished;
	uint64_t collected_at, attentive_since;

	pthread_mutex_t lock; // Guards all below.
	pthread_cond_t has_work, worker_left;
	struct share shares[OP_USER_SHARES];
	struct job_list running, done;
	unsigned int workers, idle_workers;
	bool closing;
	bool orphaned; // The owner is gone: the last worker frees the pool.
};

static void destroy(struct op_jobs *jobs)
{
	op_close(&jobs->done_fd);
	free(jobs);
}

static struct share *share_of(struct op_jobs *jobs, uint32_t uid)
{
	return &jobs->shares[op_share_of_user(uid)];
}

// The job that has queued longest, of those that may run. NULL if there is none.
static struct op_job *next_to_run(const struct op_jobs *jobs)
{
	struct op_job *next = NULL;
	for (size_t i = 0; i < OP_USER_SHARES; i++) {
		struct op_job *job = TAILQ_FIRST(&jobs->shares[i].queued);
		if (job && jobs->shares[i].busy_workers < WORKERS_FOR_A_SHARE &&
		    (!next || job->submitted < next->submitted))
			next = job;
	}
	return next;
}

// Called and left with the lock held.
static void run_job(struct op_jobs *jobs, struct op_job *job)
{
	struct share *share = share_of(jobs, job->uid);
	TAILQ_REMOVE(&share->queued, job, link);
	share->queued_count--;
	share->busy_workers++;
	TAILQ_INSERT_TAIL(&jobs->running, job, link);
	jobs->idle_workers--;
	pthread_mutex_unlock(&jobs->lock);
	job->ops->run(job);
	pthread_mutex_lock(&jobs->lock);
	jobs->idle_workers++;
	share->busy_workers--;
	if (job->abandoned) {
		job->ops->free(job);
		return;
	}
	TAILQ_REMOVE(&jobs->running, job, link);
	TAILQ_INSERT_TAIL(&jobs->done, job, link);
	eventfd_write(jobs->done_fd, 1);
}

static void *work(void *argument)
{
	struct op_jobs *jobs = argument;
	pthread_mutex_lock(&jobs->lock);
	while (!jobs->closing) {
		struct op_job *job = next_to_run(jobs);
		if (job)
			run_job(jobs, job);
		else
			pthread_cond_wait(&jobs->has_work, &jobs->lock);
	}
	jobs->idle_workers--;
	bool is_last = --jobs->workers == 0 && jobs->orphaned;
	pthread_cond_signal(&jobs->worker_left);
	pthread_mutex_unlock(&jobs->lock);
	if (is_last)
		destroy(jobs);
	return NULL;
}

static int add_worker(struct op_jobs *jobs)
{
	pthread_t thread;
	int code = op_start_thread(&thread, work, jobs);
	if (code)
		return code;
	pthread_detach(thread);
	jobs->workers++;
	jobs->idle_workers++;
	return 0;
}

struct op_error *op_jobs_new(uint64_t time_limit, struct op_jobs **ret)
{
	struct op_jobs *jobs = malloc(sizeof(*jobs));
	OP_TRY_ALLOC(jobs);
	*jobs = (struct op_jobs){
		.time_limit = time_limit,
		.most_queued = getdtablesize() / DESCRIPTORS_FOR_A_JOB,
		.done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.worker_left = PTHREAD_COND_INITIALIZER,
		.running = TAILQ_HEAD_INITIALIZER(jobs->running),
		.done = TAILQ_HEAD_INITIALIZER(jobs->done),
	};
	int code = errno;
	for (size_t i = 0; i < OP_USER_SHARES; i++)
		TAILQ_INIT(&jobs->shares[i].queued);
	if (jobs->done_fd >= 0) {
		pthread_mutex_lock(&jobs->lock);
		code = add_worker(jobs);
		pthread_mutex_unlock(&jobs->lock);
	}
	if (jobs->done_fd < 0 || code) {
		destroy(jobs);
		errno = code;
		return op_error_advise(op_error_errno("cannot start a thread"),
				       "Raise the limits that `ulimit -u` and `ulimit -n` show.");
	}
	*ret = jobs;
	return NULL;
}

int op_jobs_fd(const struct op_jobs *jobs)
{
	return jobs->done_fd;
}

bool op_jobs_are_crowded(struct op_jobs *jobs, uint32_t uid)
{
	pthread_mutex_lock(&jobs->lock);
	bool is_crowded = share_of(jobs, uid)->queued_count >= jobs->most_queued;
	pthread_mutex_unlock(&jobs->lock);
	return is_crowded;
}

void op_jobs_submit(struct op_jobs *jobs, struct op_job *job)
{
	job->submitted = op_now(CLOCK_MONOTONIC);
	jobs->unfinished++;
	pthread_mutex_lock(&jobs->lock);
	struct share *share = share_of(jobs, job->uid);
	TAILQ_INSERT_TAIL(&share->queued, job, link);
	share->queued_count++;
	pthread_mutex_unlock(&jobs->lock);
	pthread_cond_signal(&jobs->has_work);
}

static struct op_job *take_first(struct job_list *list, uint64_t submitted_by)
{
	struct op_job *job = TAILQ_FIRST(list);
	if (!job || job->submitted > submitted_by)
		return NULL;
	TAILQ_REMOVE(list, job, link);
	return job;
}

static struct op_job *take_queued(struct op_jobs *jobs, uint64_t submitted_by)
{
	for (size_t i = 0; i < OP_USER_SHARES; i++) {
		struct op_job *job = take_first(&jobs->shares[i].queued, submitted_by);
		if (job) {
			jobs->shares[i].queued_count--;
			return job;
		}
	}
	return NULL;
}

// One share's job may have started after a later one of another's.
static struct op_job *take_running(struct op_jobs *jobs, uint64_t submitted_by)
{
	struct op_job *job;
	TAILQ_FOREACH(job, &jobs->running, link) {
		if (job->submitted <= submitted_by) {
			TAILQ_REMOVE(&jobs->running, job, link);
			return job;
		}
	}
	return NULL;
}

// Finish one job that is done, or was submitted by `late`. False if there is none.
static bool finish_one(struct op_jobs *jobs, uint64_t late)
{
	pthread_mutex_lock(&jobs->lock);
	struct op_job *done = take_first(&jobs->done, UINT64_MAX);
	struct op_job *job = done ? done : take_queued(jobs, late);
	struct op_job *stuck = job ? NULL : take_running(jobs, late);
	if (stuck) {
		// Under the lock, so that its worker cannot free it yet.
		stuck->abandoned = true;
		stuck->ops->finish(stuck, true);
	}
	pthread_mutex_unlock(&jobs->lock);
	if (job) {
		job->ops->finish(job, !done);
		job->ops->free(job);
	}
	jobs->unfinished -= job || stuck;
	return job || stuck;
}

void op_jobs_collect(struct op_jobs *jobs)
{
	uint64_t now = op_now(CLOCK_MONOTONIC);
	// If the process was stopped or frozen, so were its workers.
	if (now - jobs->collected_at > jobs->time_limit / 2)
		jobs->attentive_since = now;
	jobs->collected_at = now;
	if (!jobs->unfinished)
		return;
	while (finish_one(
		jobs, now - jobs->attentive_since >= jobs->time_limit ? now - jobs->time_limit : 0))
		;
	pthread_mutex_lock(&jobs->lock);
	eventfd_t ignored;
	if (TAILQ_EMPTY(&jobs->done))
		eventfd_read(jobs->done_fd, &ignored);
	const struct op_job *next = next_to_run(jobs);
	if (next && next->submitted + QUEUE_PATIENCE < now && !jobs->idle_workers)
		add_worker(jobs); // If that fails, the job waits, or times out.
	pthread_mutex_unlock(&jobs->lock);
}

bool op_jobs_pending(struct op_jobs *jobs, uint64_t time)
{
	const struct job_list *lists[] = { &jobs->running, &jobs->done };
	const struct op_job *job;
	bool pending = false;
	pthread_mutex_lock(&jobs->lock);
	for (size_t i = 0; i < OP_COUNT(lists); i++)
		TAILQ_FOREACH(job, lists[i], link)
			pending |= job->submitted <= time;
	for (size_t i = 0; i < OP_USER_SHARES; i++)
		if ((job = TAILQ_FIRST(&jobs->shares[i].queued)))
			pending |= job->submitted <= time;
	pthread_mutex_unlock(&jobs->lock);
	return pending;
}

void op_jobs_free(struct op_jobs *jobs)
{
	if (!jobs)
		return;
	while (finish_one(jobs, UINT64_MAX))
		;
	pthread_mutex_lock(&jobs->lock);
	jobs->closing = true;
	pthread_cond_broadcast(&jobs->has_work);
	while (jobs->idle_workers)
		pthread_cond_wait(&jobs->worker_left, &jobs->lock);
	bool orphaned = jobs->orphaned = jobs->workers > 0;
	pthread_mutex_unlock(&jobs->lock);
	if (!orphaned)
		destroy(jobs);
}
